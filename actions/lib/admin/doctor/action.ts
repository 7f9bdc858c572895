import { summary } from "@actions/core";
import type { Host } from "../../runtime/host.js";
import { diagnosisText, doctorSummary, isHealthy, tallyText, type Diagnosis } from "./diagnosis.js";
import { diagnose } from "./doctor.js";

/** Checks the runner, writes the job summary, and fails the job if any check failed. */
export async function doctorStep(host: Host): Promise<void> {
  const { log } = host;
  const diagnoses: Diagnosis[] = [];
  for await (const diagnosis of diagnose({ host })) {
    host.signal.throwIfAborted();
    diagnoses.push(diagnosis);
    const text = diagnosisText(diagnosis);
    if (diagnosis.status === "failed") log.error(text);
    else if (diagnosis.status === "warning") log.warn(text);
    else log.info(text);
  }
  log.info(tallyText(diagnoses));
  if (process.env.GITHUB_STEP_SUMMARY) await summary.addRaw(doctorSummary(host.secrets.redactAll(diagnoses))).write();
  if (!isHealthy(diagnoses)) process.exitCode = 1;
}
