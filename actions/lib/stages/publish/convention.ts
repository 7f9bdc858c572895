import { commitRulesIn, maySetCommitRules } from "../../config/commit-lint.js";
import type { Config } from "../../config/schema.js";
import { recentCommits } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { PLAIN, type Convention } from "../../run/convention/convention.js";
import { habitsOf, RECENT_COMMITS } from "../../run/convention/history.js";
import type { Host } from "../host/host.js";
import type { Job } from "../job/job.js";

const LONGEST_FILE = 200_000;

async function linterFiles(git: Git, commit: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const path of (await git.listFiles(commit)).filter(maySetCommitRules)) {
    const bytes = await git.readFile(commit, path);
    if (bytes !== null && bytes.length <= LONGEST_FILE) files.set(path, new TextDecoder().decode(bytes));
  }
  return files;
}

/** The config wins over a linter's rules, and those over the habits of the base's history. */
export async function conventionAt(host: Host, base: string, { commits }: Config): Promise<Convention> {
  const rules = commitRulesIn(await linterFiles(host.git, base));
  const chosen = commits.convention === "auto" ? undefined : commits.convention;
  const given = chosen ?? rules.style;
  // A job's clone has no history, and one request costs less than the files of fifty commits.
  const history = await (host.github?.recentCommits(base, RECENT_COMMITS) ??
    recentCommits(host.git, base, RECENT_COMMITS));
  return {
    ...PLAIN,
    ...(given === "conventional" && { letterCase: "lower" }),
    ...(chosen !== "plain" && habitsOf(history, given)),
    ...((chosen === undefined || chosen === (rules.style ?? chosen)) && rules),
    ...(given && { style: given }),
    ...(commits.max_subject_length && { maxSubject: commits.max_subject_length }),
    pattern: commits.subject ?? null,
  };
}

export function conventionOf(job: Job): Promise<Convention> {
  return job.once("convention", () => conventionAt(job.host, job.run.base_commit, job.config));
}
