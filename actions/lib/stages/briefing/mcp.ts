import type { Tool } from "../../agent/tools/tool.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";

export function mcpTools(_job: Job, _role: Role): Promise<Tool[]> {
  return Promise.resolve([]);
}
