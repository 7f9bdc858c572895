import { messageOf } from "../base/failure.js";
import { parseProfile, profileNameOf } from "../features/profiles/profiles.js";
import { reportIn } from "../features/research/deliver.js";
import { sourceReader } from "../features/research/quotations.js";
import { changesBetween } from "../git/commits.js";
import { typeOf } from "../run/analysis.js";
import { AGENTS_DIR } from "../run/names.js";
import type { CheckResult } from "../run/schema.js";
import { agentAt } from "../runtime/agent-prompts.js";
import type { Job } from "../runtime/run-writer.js";

async function quotationFaults(job: Job, commit: string): Promise<string | null> {
  const { reportFaults } = await import("../features/research/quotations.js");
  return reportFaults(await reportIn(job, commit), await sourceReader(job));
}

/** Once merged, a profile or prompt that cannot be read would stop every run. */
async function guidanceFaults({ host, config }: Job, commit: string, base: string): Promise<string | null> {
  const read = async (path: string) => {
    if (path.startsWith(`${AGENTS_DIR}/`)) return agentAt(host, { commit, config }, "executor");
    const name = profileNameOf(path);
    const bytes = name === null ? null : await host.git.readFile(commit, path);
    return name !== null && bytes !== null && parseProfile(name, bytes, path);
  };
  const faults = new Set<string>();
  for (const { path } of await changesBetween(host.git, base, commit)) {
    await read(path).catch((error: unknown) => faults.add(messageOf(error)));
  }
  return [...faults].join("\n") || null;
}

const CHECKS = {
  DEV: null,
  RESEARCH: { command: "(Harness finds each quotation at its source)", faultsOf: quotationFaults },
  "SKILL-OPT": { command: "(Harness reads each changed profile and prompt)", faultsOf: guidanceFaults },
};

/** What Harness checks in its own process, for the run's type, in the form of a command's result. */
export async function ownChecks(job: Job, commit: string, base = job.run.base_commit): Promise<CheckResult[]> {
  const check = CHECKS[typeOf(job.run)];
  if (check === null) return [];
  const started = Date.now();
  const faults = await check.faultsOf(job, commit, base);
  job.signal.throwIfAborted();
  return [
    {
      command: check.command,
      tree: await job.host.git.treeOf(commit),
      passed: faults === null,
      exit_code: faults === null ? 0 : 1,
      timed_out: false,
      flaky: false,
      duration_ms: Date.now() - started,
      output: job.host.secrets.redact(faults ?? ""),
    },
  ];
}
