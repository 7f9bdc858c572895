import type { Role } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import type { Job } from "../job/job.js";

export function chooseProfile(_job: Job): Promise<Run["profile"]> {
  return Promise.resolve(null);
}

export function profileSection(_job: Job, _role: Role): Promise<string> {
  return Promise.resolve("");
}
