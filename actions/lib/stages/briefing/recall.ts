import { BRIEFED, quoteDecisions, recallTool } from "../../agent/tools/recall.js";
import type { Tool } from "../../agent/tools/tool.js";
import { PastDecisions } from "../../memory/past-decisions.js";
import type { Subject } from "../../memory/relevance.js";
import type { Role } from "../../run/protocol.js";
import { readKnowledge } from "../host/knowledge.js";
import type { Job } from "../job/job.js";

/** The fixer is an executor. A reviewer judges the change by itself, with no earlier agent's reasons. */
const RECALLING: Role[] = ["analyst", "planner", "executor"];

/** What an earlier run of this same issue decided is what a person has asked to have done over. */
function pastOf(job: Job): Promise<PastDecisions> {
  return job.once("past decisions", async () => {
    const entries = await readKnowledge(job.host, await job.host.store.lastSeen());
    return new PastDecisions(entries.filter(({ issue_id }) => issue_id !== job.run.issue_id));
  });
}

export async function recallSection(job: Job, role: Role, subject: Subject): Promise<string> {
  if (!RECALLING.includes(role)) return "";
  return quoteDecisions((await pastOf(job)).about(subject), BRIEFED).section;
}

export async function recallTools(job: Job, role: Role): Promise<Tool[]> {
  if (!RECALLING.includes(role)) return [];
  const past = await pastOf(job);
  return past.size === 0 ? [] : [recallTool((query) => past.search([query]))];
}
