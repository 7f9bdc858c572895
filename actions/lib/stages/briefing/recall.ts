import type { Tool } from "../../agent/tools/tool.js";
import type { Subject } from "../../memory/relevance.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";

export function recallSection(_job: Job, _role: Role, _subject: Subject): Promise<string> {
  return Promise.resolve("");
}

export function recallTools(_job: Job, _role: Role): Promise<Tool[]> {
  return Promise.resolve([]);
}
