import { z } from "zod";
import { quote } from "../../agent/prompt-text.js";
import { joinSections } from "../../agent/roles/sections.js";
import { ToolError, type Tool } from "../../agent/tools/tool.js";
import { recordText } from "../../memory/record.js";
import { indexText, type Line } from "../../memory/run-index.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";
import { memoryOf } from "../memory/role-memory.js";

const MAX_DECISIONS = 3_000;
const MAX_OTHER = 1_500;

const schema = z.object({ record: z.string().optional() });

/** Until there is a plan, a role's opening already holds all that memory does. */
const readable = (job: Job, role: Role) => (job.run.plan === null ? null : memoryOf(job, role).read());
const bullets = (lines: Line[]) => lines.map(({ text }) => `- ${text}`);

/** Tasks, findings and constraints have their own places in an opening. */
export function runMemorySection(job: Job, role: Role): Promise<string> {
  const memory = readable(job, role);
  if (memory === null) return Promise.resolve("");
  const points = memory.index.todos.filter(({ id }) => id.startsWith("point:"));
  return Promise.resolve(
    joinSections([
      quote("Already decided in this run", bullets(memory.index.decisions), MAX_DECISIONS),
      quote("Points left open", bullets(points), MAX_OTHER),
      quote("Where the work stopped", memory.context, MAX_OTHER),
    ]),
  );
}

export function runMemoryTools(job: Job, role: Role): Promise<Tool[]> {
  const tool: Tool<z.infer<typeof schema>> = {
    name: "journal",
    description: "Read a record of this run's finished phases, or with none their index.",
    schema,
    run({ record: name }) {
      const listing = `Records: ${job.run.journal.join(", ")}`;
      const memory = memoryOf(job, role);
      const index = memory.read()?.index;
      if (!name && index) return Promise.resolve(quote("The index", [listing, indexText(index)]));
      const record = memory.record(name ?? "");
      if (record) return Promise.resolve(quote("The record", recordText(record).split("\n")));
      return Promise.reject(new ToolError("INVALID_INPUT", `That record is not at hand. ${listing}`));
    },
  };
  return Promise.resolve(readable(job, role) ? [tool] : []);
}
