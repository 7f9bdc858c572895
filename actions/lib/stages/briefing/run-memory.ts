import type { Tool } from "../../agent/tools/tool.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";

export function runMemorySection(_job: Job, _role: Role): Promise<string> {
  return Promise.resolve("");
}

export function runMemoryTools(_job: Job, _role: Role): Promise<Tool[]> {
  return Promise.resolve([]);
}
