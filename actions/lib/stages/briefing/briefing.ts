import type { AgentContext } from "../../agent/context.js";
import { quote } from "../../agent/prompt-text.js";
import type { Subject } from "../../memory/relevance.js";
import type { Role } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import { liveTasks } from "../../run/tasks.js";
import type { Job } from "../job/job.js";
import { linkedLogsSection } from "../planning/linked-logs.js";
import { lessonsSection } from "./lessons.js";
import { mcpTools } from "./mcp.js";
import { profileSection } from "./profile.js";
import { recallSection, recallTools } from "./recall.js";
import { runMemorySection, runMemoryTools } from "./run-memory.js";

/** A conversation is about its task, if it has one, and otherwise about the whole run. */
function subjectOf(run: Run, taskId: string | null, tracked: string[]): Subject {
  const own = run.tasks.filter(({ task_id }) => task_id === taskId);
  const tasks = own.length > 0 ? own : liveTasks(run);
  const text = [
    run.title,
    run.body,
    ...run.clarifications.flatMap(({ replies }) => replies.map((reply) => reply.text)),
    ...(run.analysis?.specs.map((spec) => spec.text) ?? []),
    ...tasks.flatMap(({ title, inputs }) => [title, ...inputs]),
  ].join("\n");
  const words = new Set(text.match(/[\p{L}\p{N}_@./-]*[\p{L}\p{N}_]/gu));
  const isNamed = (path: string) => words.has(path) || (path.includes(".") && words.has(path.replace(/.*\//, "")));
  return { text, files: [...new Set([...tracked.filter(isNamed), ...(run.analysis?.scope.modules ?? [])])] };
}

function baseFailuresSection({ plan }: Run): string {
  const title = "These parts of CI already fail on the base. Leave them alone, unless your task is about one";
  return quote(
    title,
    (plan?.base_failures ?? []).map((name) => ({ exact: name })),
  );
}

/** What a role is told and lent beyond its own prompt, the steadiest part first so that providers can cache it. */
export async function briefingFor(
  job: Job,
  { role, taskId, tracked, notes }: { role: Role; taskId: string | null; tracked: string[]; notes: readonly string[] },
): Promise<Pick<AgentContext, "briefing" | "extraTools">> {
  const subject = subjectOf(job.run, taskId, tracked);
  const [briefing, tools] = await Promise.all([
    Promise.all([
      profileSection(job, role),
      lessonsSection(job, role, subject),
      recallSection(job, role, subject),
      runMemorySection(job, role),
    ]),
    Promise.all([recallTools(job, role), runMemoryTools(job, role), mcpTools(job, role)]),
  ]);
  const checkout = quote("About this checkout", [{ exact: notes.join("\n") }]);
  const known = role === "executor" ? baseFailuresSection(job.run) : "";
  return { briefing: [checkout, ...briefing, linkedLogsSection(job.run), known], extraTools: tools.flat() };
}
