import { followUpOf, type Ending } from "../../run/follow-up.js";
import type { Job } from "../job/job.js";
import { conventionOf } from "../publish/convention.js";
import { disclose } from "../publish/disclose.js";
import { pullDraft } from "../publish/open-pull.js";
import { setStatus, verdictOn } from "../publish/status.js";

/**
 * Puts the verdict on the commit that was measured, and the evidence in the pull request. It is found by its number, so
 * one that was closed a moment ago is not opened anew. For a local run the report is returned, to be kept in state.
 */
export async function updateEvidence(job: Job, { outcome }: Ending): Promise<string | null> {
  const { git, github, secrets } = job.host;
  const { commit, head } = followUpOf(job.run);
  const measured = commit ?? head;
  if (measured !== null) {
    const state = outcome === "rejected" ? "failure" : "success";
    await setStatus(job, { ...verdictOn(job.run, measured, job.run.pr_url), state });
  }
  const note = (text: string) => disclose(job, text);
  const desk = { git, github, secrets, config: job.config, convention: await conventionOf(job), note };
  const { title, body } = await pullDraft(desk, job.run);
  if (github === null || job.run.pull === null) return `# ${title}\n\n${body}\n`;
  await github.reviseEvidence(job.run.pull.number, body);
  return null;
}
