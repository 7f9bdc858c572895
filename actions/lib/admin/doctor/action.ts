import { summary } from "@actions/core";
import type { Host } from "../../runtime/host.js";
import { examine } from "./doctor.js";
import { doctorSummary, findingsTally, findingText, isHealthy, type Diagnosis } from "./finding.js";

/** Checks the runner, writes the job summary, and fails the job if any check failed. */
export async function doctorStep(host: Host): Promise<void> {
  const { log } = host;
  const findings: Diagnosis[] = [];
  for await (const finding of examine({ host })) {
    host.signal.throwIfAborted();
    findings.push(finding);
    const text = findingText(finding);
    if (finding.status === "failed") log.error(text);
    else if (finding.status === "warning") log.warn(text);
    else log.info(text);
  }
  log.info(findingsTally(findings));
  if (process.env.GITHUB_STEP_SUMMARY) await summary.addRaw(doctorSummary(host.secrets.redactAll(findings))).write();
  if (!isHealthy(findings)) process.exitCode = 1;
}
