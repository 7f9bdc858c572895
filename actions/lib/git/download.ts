import type { Git, GitOptions, GitResult } from "./git.js";
import { transportEnv, type Remote } from "./remote.js";

const FETCH = ["fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules"];
/** Version 2 serves a commit by its id. A pack, unlike loose objects, arrives whole or not at all. */
const SETTINGS = ["protocol.version=2", "fetch.unpackLimit=1"];

/** A fetch that a run can do without: it is tried once, and does not throw when it fails. */
export function download(git: Git, remote: Remote, flags: string[], refspecs: string[], options: GitOptions) {
  const env = { ...transportEnv(remote), ...options.env };
  const settings = [...SETTINGS, ...(options.settings ?? [])];
  return git.attempt([...FETCH, ...flags, "--", remote.url, ...refspecs], { ...options, env, settings });
}

/** Why a download failed, on one line and without the password that a URL may hold. */
export function downloadFailureReason({ code, stderr }: GitResult): string {
  if (code === null) return "no answer came in time";
  const lines = stderr.trim().split("\n");
  const line = lines.find((line) => line.startsWith("fatal: ")) ?? lines[0] ?? "";
  return line.replace(/^fatal: |\.?\s*$/g, "").replace(/\/\/[^/\s]+@/g, "//");
}
