import { readFile } from "node:fs/promises";
import { Unpushable } from "../base/failure.js";
import type { Secrets } from "../base/secrets.js";
import { someOf } from "../base/text.js";
import type { Config } from "../config/schema.js";
import { applyChanges, changesBetween, type Change } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { LargeFiles } from "../git/large-files.js";
import { pathMatcher } from "../git/path-patterns.js";
import { typeOf } from "../run/analysis.js";
import { GUIDANCE_DIR, isGuidance, REPORT_FILE } from "../run/names.js";
import type { Analysis } from "../run/protocol.js";
import type { Run } from "../run/schema.js";

/** `other_type`: only another type of issue may change the path, whatever the config says. */
type PathRule = "allowed" | "protected" | "other_type";

const OTHER_TYPE: Record<"RESEARCH" | "change", string> = {
  RESEARCH: `A RESEARCH run changes nothing but ${REPORT_FILE}.`,
  change: `Only a SKILL-OPT issue may change the prompts, profiles and lessons in ${GUIDANCE_DIR}/.`,
};

/** What a run of this type may do to each path. */
export function pathRules(type: Analysis["type"], protectedPaths: string[]): (path: string) => PathRule {
  if (type === "RESEARCH") return (path) => (path === REPORT_FILE ? "allowed" : "other_type");
  const isProtected = pathMatcher(protectedPaths);
  // SKILL-OPT overrides a pattern that protects all of .github/. A narrower pattern was deliberate, so it still
  // applies.
  const isSingledOut = pathMatcher(protectedPaths.filter((pattern) => !pathMatcher([pattern])(".github/any")));
  return (path) => {
    if (!isGuidance(path)) return isProtected(path) ? "protected" : "allowed";
    if (type !== "SKILL-OPT") return "other_type";
    return isSingledOut(path) ? "protected" : "allowed";
  };
}

const MB = 2 ** 20;
/** GitHub warns at 50 MB a file, and refuses 100. */
const LARGEST_FILE_MB = 50;
const LARGEST_CHANGE_MB = 100;
const MAX_FILES = 20_000;

export interface AllowedWork {
  /** The work without the changes that may not be pushed. */
  tree: string;
  /** Tells the executor what was undone; null when nothing was. */
  objection: string | null;
  /** The work including its protected paths, for a person to apply. Set only when nothing else was wrong. */
  protectedWork: { tree: string; paths: string } | null;
}

const named = (changes: Change[]) => someOf(changes.map(({ path }) => path));

async function sizesOf(git: Git, changes: Change[]): Promise<number[]> {
  const input = changes.map(({ object }) => `${object}\n`).join("");
  const sizes = await git.text(["cat-file", "--batch-check=%(objectsize)"], { input });
  // A deleted file or a submodule is answered with "missing".
  return sizes.split("\n").map((line) => Number(line) || 0);
}

/** The changes that add a secret. A secret that the base already has in the same file does not count. */
async function withSecrets(git: Git, secrets: Secrets, run: Run, changes: Change[]): Promise<Change[]> {
  const written = changes.filter(({ kind }) => kind !== "deleted");
  const input = written.map(({ object }) => `${object}\n`).join("");
  const largeFiles = new LargeFiles(git);
  const holdsSecret = async (blobs: Buffer) => {
    for (const file of await largeFiles.storedFor(blobs)) if (secrets.foundIn(await readFile(file))) return true;
    return secrets.foundIn(blobs);
  };
  const isSuspect = await holdsSecret(await git.bytes(["cat-file", "--batch"], { input }));
  const found = written.filter(({ kind, path }) => kind === "added" && secrets.foundIn(path));
  for (const change of isSuspect ? written : []) {
    const content = (await git.attempt(["cat-file", "blob", change.object])).stdout;
    if (!(await holdsSecret(content)) || found.includes(change)) continue;
    if (!secrets.foundIn((await git.readFile(run.base_commit, change.path)) ?? "")) found.push(change);
  }
  return found;
}

/** Judges the diff itself, however it was made, before any of it is pushed. `fallback` is the last tree that passed. */
export async function applyDiffPolicy(
  { git, secrets, config }: { git: Git; secrets: Secrets; config: Config },
  run: Run,
  tree: string,
  fallback: string,
): Promise<AllowedWork> {
  // Commits that people pushed to the pull request are not judged, since Harness must not undo them.
  const base = run.follow.current?.origin ?? run.base_commit;
  const changes = await changesBetween(git, base, tree);
  if (changes.length === 0) return { tree, objection: null, protectedWork: null };

  const sizes = await sizesOf(git, changes);
  const isTooLarge = (_: unknown, index: number) => (sizes[index] ?? 0) > LARGEST_FILE_MB * MB;
  const large = changes.filter(isTooLarge);
  const total = sizes.reduce((sum, size, index) => (isTooLarge(size, index) ? sum : sum + size), 0);
  if (changes.length > MAX_FILES || total > LARGEST_CHANGE_MB * MB) {
    const limit = `A change may hold ${MAX_FILES} files and ${LARGEST_CHANGE_MB} MB`;
    const objection = `${limit}, and this one has ${changes.length} and ${Math.round(total / MB)} MB. The round was undone.`;
    return { tree: await git.treeOf(fallback), objection, protectedWork: null };
  }

  const small = changes.filter((change) => !large.includes(change));
  const leaking = await withSecrets(git, secrets, run, small);
  const type = typeOf(run);
  const ruleFor = pathRules(type, config.protected_paths);
  const guarded = changes.filter(({ path }) => ruleFor(path) === "protected");
  const foreign = changes.filter(({ path }) => ruleFor(path) === "other_type");
  const violations: [Change[], string][] = [
    [large, `A file may be ${LARGEST_FILE_MB} MB at most.`],
    [leaking, "A secret may not be committed."],
    [foreign, OTHER_TYPE[type === "RESEARCH" ? type : "change"]],
    [
      guarded,
      "These paths are protected. Do without; if the task cannot, change them again and a maintainer is asked.",
    ],
  ];
  const objections = violations.flatMap(([paths, why]) =>
    paths.length > 0 ? [`Harness undid ${named(paths)}. ${why}`] : [],
  );
  if (objections.length === 0) return { tree, objection: null, protectedWork: null };

  const refused = new Set(violations.flatMap(([paths]) => paths.map(({ path }) => path)));
  const undoing = (await changesBetween(git, tree, base)).filter(({ path }) => refused.has(path));
  return {
    tree: await applyChanges(git, tree, undoing),
    objection: secrets.redact(objections.join("\n")),
    protectedWork: large.length + leaking.length + foreign.length === 0 ? { tree, paths: named(guarded) } : null,
  };
}

export function needsProtectedPaths({ tree, paths }: { tree: string; paths: string }): Unpushable {
  const message =
    `The work needs to change ${paths}, which protected_paths forbids. Apply the patch yourself, or take the path ` +
    "out of protected_paths. Under .github/workflows only the first will do: a job's token may not push there.";
  return new Unpushable("protected_path", message, tree);
}
