// Files that a program wrote or that were copied in, and that nobody reads line by line.
import { ECOSYSTEMS } from "../../workspace/ecosystems/all.js";

const LOCK_FILES = new Set([
  ...ECOSYSTEMS.flatMap(({ lockFiles = [] }) => lockFiles),
  ...[
    "Cargo",
    "uv",
    "poetry",
    "pdm",
    "Pipfile",
    "Gemfile",
    "composer",
    "mix",
    "pubspec",
    "Podfile",
    "flake",
    "deno",
    "pixi",
  ].map((name) => `${name}.lock`),
  ...["gradle.lockfile", "packages.lock.json", "Package.resolved"],
]);

export const VENDOR_FOLDER = /^(?:.*?\/)??(?:_?vendor|vendored|third[_-]party|node_modules|\.yarn)\//;

const BY_NAME = [
  ["vendored", VENDOR_FOLDER],
  ["minified", /[.-]min\.(?:[cm]?js|css)$|\.(?:[cm]?js|css)\.map$/],
  ["snapshot", /\.(?:snap|ambr|golden)$|(?:^|\/)__snapshots__\//],
  [
    "generated",
    /(?:^|\/)(?:dist\/.*\.(?:[cm]?js|css|d\.ts)$|_*generated_*\/)|\.(?:generated|pb)\.\w+$|_pb2(?:_grpc)?\.pyi?$/,
  ],
] as const;

export type BulkKind = "lock file" | (typeof BY_NAME)[number][0];

export function bulkKindOf(path: string): BulkKind | undefined {
  if (LOCK_FILES.has(path.slice(path.lastIndexOf("/") + 1))) return "lock file";
  return BY_NAME.find(([, pattern]) => pattern.test(path))?.[0];
}

/** The comment with which generators mark their output. */
export const GENERATED_MARK = /^\W+(?:@generated\b|.{0,120}generated\b.{0,120}\bdo not (?:edit|modify))/im;

export const saysGenerated = (text: string) => GENERATED_MARK.test(text.slice(0, 1_000));
