import type { AgentContext } from "../agent/context.js";
import { quote } from "../agent/prompt-text.js";
import type { Tool } from "../agent/tools/tool.js";
import { lessonsSection } from "../features/learn/lessons.js";
import { runMemorySection, runMemoryTools } from "../features/memory/agent-memory.js";
import { recallSection, recallTools } from "../features/memory/recall.js";
import type { Subject } from "../features/memory/relevance.js";
import { profileSection } from "../features/profiles/choose.js";
import type { Role } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import { McpServers } from "../runtime/mcp-servers.js";
import type { Job } from "../runtime/run-writer.js";
import { linkedLogsSection } from "./linked-logs.js";

/** A job's conversations share its servers, which end with it. */
export function mcpServersOf(job: Job): Promise<McpServers> {
  return job.once("mcp servers", () => {
    const servers = new McpServers({ ...job.host, signal: job.signal }, job.config);
    job.onClose(() => servers.close());
    return Promise.resolve(servers);
  });
}

export function mcpTools(job: Job, role: Role): Promise<Tool[]> {
  return job.once(`mcp tools ${role}`, async () => (await mcpServersOf(job)).toolsFor(role));
}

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
