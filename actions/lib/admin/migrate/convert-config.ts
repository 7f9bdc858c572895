import { Failure } from "../../base/failure.js";
import { caveatOn, translateDaemonKeys, whyDropped, type Renaming } from "../../config/daemon.js";
import { readDocument } from "../../config/document.js";
import { adviceOnUnknown, nameOf, type Path } from "../../config/keys.js";
import { checkConfig } from "../../config/parse.js";
import { configSchema, type Config } from "../../config/schema.js";
import { isMap, valueAt, withoutKey } from "../../config/tree.js";

interface DroppedKey {
  key: string;
  value: unknown;
  reason: string;
}

export interface Conversion {
  /** What the new file sets. */
  settings: unknown;
  config: Config;
  renamed: { from: string; to: string }[];
  dropped: DroppedKey[];
  caveats: string[];
  /** Where the daemon kept its state. */
  statePath: string | undefined;
}

function unknownKeys(values: unknown): Path[] {
  const issues = configSchema.safeParse(values).error?.issues ?? [];
  return issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [],
  );
}

function whyUnknown(path: Path): string {
  const advice = adviceOnUnknown(path.slice(0, -1), String(path.at(-1)));
  const isHelp = /^(Keep|Did you mean)/.test(advice);
  return `${whyDropped(path)}.${isHelp ? ` ${advice}` : ""}`;
}

function idleKeys({ server, agents: { executor } }: Config): [Path, string][] {
  const idle: [Path, string][] = [];
  if (server.db_path !== undefined) idle.push([["server", "db_path"], "state lives on the harness-state branch."]);
  if (executor.command === undefined && executor.extra_args.length > 0)
    idle.push([["agents", "executor", "extra_args"], "the executor is built in, and runs no command to pass them to."]);
  return idle;
}

const named = ({ from, to }: Renaming) => ({ from: nameOf(from), to: nameOf(to) });

/** Either daemon's config in Harness's keys. Unlike loading, this sets aside a key that it does not know. */
export function convertConfig(bytes: Uint8Array, fileName: string): Conversion {
  const document = readDocument(bytes, fileName);
  const translation = translateDaemonKeys(document);
  const unknown = unknownKeys(translation.values);
  const values = unknown.reduce(withoutKey, translation.values);
  if (!isMap(values) || Object.keys(values).length === 0) {
    const expected = "which has sections such as `server:`, `agents:` and `watch:`";
    throw new Failure("config", `${fileName} is not a daemon's config, ${expected}. Is it the right file?`);
  }

  const { config, input } = checkConfig(document, { ...translation, values }, fileName);
  const idle = idleKeys(config);
  const dropped = [
    ...translation.dropped.map((path): [Path, string] => [path, `${whyDropped(path)}.`]),
    ...unknown.map((path): [Path, string] => [path, whyUnknown(path)]),
    ...idle,
  ];
  return {
    settings: idle.map(([path]) => path).reduce(withoutKey, input),
    config,
    renamed: translation.renamed.map(named),
    dropped: dropped.map(([path, reason]) => ({ key: nameOf(path), value: valueAt(document.values, path), reason })),
    caveats: translation.renamed.flatMap(({ from }) => caveatOn(from) ?? []),
    statePath: config.server.db_path,
  };
}
