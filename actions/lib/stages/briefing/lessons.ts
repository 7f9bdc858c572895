import type { Subject } from "../../memory/relevance.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";

export function lessonsSection(_job: Job, _role: Role, _subject: Subject): Promise<string> {
  return Promise.resolve("");
}
