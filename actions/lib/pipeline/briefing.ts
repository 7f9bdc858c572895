import { quote } from "../agent/prompt-text.js";
import { typeSection } from "../agent/roles/issue-types.js";
import { directionsSection, labelled, replyTexts } from "../agent/roles/sections.js";
import { cutTextNotices, hiddenTextNotices } from "../agent/unread-text.js";
import { once } from "../base/once.js";
import { projectOf } from "../config/projects.js";
import type { Config } from "../config/schema.js";
import { earlierWorkSection } from "../features/earlier-work.js";
import { approvedLessons, lessonsSection } from "../features/learn/lessons.js";
import { linkedLogsSection } from "../features/linked-logs.js";
import { linkedPagesSection } from "../features/linked-pages.js";
import { memoryOf, MemoryRecorder, runMemorySection, runMemoryTools } from "../features/memory/agent-memory.js";
import type { JobMemory } from "../features/memory/job-memory.js";
import { pastDecisionsFor, recallSection, recallTools, ROLES_WITH_RECALL } from "../features/memory/recall.js";
import type { Subject } from "../features/memory/relevance.js";
import type { ProfileSets } from "../features/profiles/choose.js";
import { profileSection } from "../features/profiles/section.js";
import { houseRulesSection } from "../features/publish/house-rules.js";
import { changeTypeOf } from "../features/publish/subject.js";
import { typeOf } from "../run/analysis.js";
import { isRequest } from "../run/follow-up.js";
import type { Role } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import { liveTasks } from "../run/tasks.js";
import type { Briefer } from "../runtime/agent-runner.js";
import type { Host } from "../runtime/host.js";
import type { McpServers } from "../runtime/mcp-servers.js";
import type { RunWriter } from "../runtime/run-writer.js";

/** A conversation is about its task, if it has one, and otherwise about the whole run. */
function subjectOf(run: Run, taskId: string | undefined, tracked: string[]): Subject {
  const own = run.tasks.filter(({ task_id }) => task_id === taskId);
  const tasks = own.length > 0 ? own : liveTasks(run);
  const text = [
    run.title,
    run.body,
    ...replyTexts(run),
    ...(run.analysis?.specs.map((spec) => spec.text) ?? []),
    ...tasks.flatMap(({ title, inputs }) => [title, ...inputs]),
  ].join("\n");
  const words = new Set(text.match(/(?<![\p{L}\p{N}_@./-])[\p{L}\p{N}_@./-]*[\p{L}\p{N}_]/gu));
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

function projectSection(config: Config, run: Run): string {
  const project = projectOf(config.projects, run);
  const lines = labelled({ name: project?.name, paths: project?.paths.join(", ") });
  return quote("The project that this issue belongs to", [{ exact: lines.join("\n") }]);
}

/** What is missing from the words of people that the roles are given. Replies and requests were cut as they arrived. */
function unreadTextNotices(run: Run): string[] {
  const about = (place: string, texts: string[]) => [
    ...hiddenTextNotices(
      place,
      texts.map((rendered) => ({ rendered })),
    ),
    ...cutTextNotices(place, texts),
  ];
  const requests = run.follow.current?.asks.filter(isRequest) ?? [];
  return [
    ...hiddenTextNotices("the issue", [run.title, { rendered: run.body }]),
    ...about("the answers to the questions", replyTexts(run)),
    ...about(
      "the words after a command",
      run.directions.map(({ text }) => text),
    ),
    ...requests.flatMap(({ id, messages }) =>
      about(
        `request ${id}`,
        messages.map(({ text }) => text),
      ),
    ),
  ];
}

const ROLES_WITH_HOUSE_RULES: Role[] = ["planner", "executor", "reviewer"];

interface BriefingParts {
  config: Config;
  writer: RunWriter;
  memory: JobMemory;
  mcp: McpServers;
  profiles: () => Promise<ProfileSets>;
}

/** Gathers from each feature what a role is told, and which tools it gets, beyond its own prompt. */
export function briefer(
  host: Pick<Host, "repo" | "store" | "log" | "secrets">,
  { config, writer, memory, mcp, profiles }: BriefingParts,
): Briefer {
  const lessons = once(() => approvedLessons(host.repo.git, host.log, { commit: writer.run.config_commit, config }));
  const pastDecisions = once(() => pastDecisionsFor(host, writer.run));
  const houseRules = once(() =>
    houseRulesSection(host.repo, writer.run.config_commit, changeTypeOf(writer.run, []), config),
  );
  const memoryFor = (role: Role) => memoryOf(memory, writer, host.secrets, role);

  return {
    listener: ({ role, purpose }) => new MemoryRecorder(memoryFor(role), role, purpose),

    async brief(info, { files, notes }) {
      const { role, taskId } = info;
      const { run } = writer;
      for (const notice of unreadTextNotices(run)) writer.notice(notice);
      const subject = subjectOf(run, taskId, files);
      const [profile, approved, past, mcpTools] = await Promise.all([
        profileSection({ git: host.repo.git, config, profiles }, run, info, files),
        lessons(),
        ROLES_WITH_RECALL.includes(role) ? pastDecisions() : null,
        mcp.toolsFor(role),
      ]);
      // Before there is a plan, memory holds nothing that the role's first message lacks.
      const remembered = run.plan === null ? null : memoryFor(role);
      const sources = { pages: config.fetch.hosts.length > 0, mcp: role === "executor" && mcpTools.length > 0 };
      return {
        // What changes least comes first, so that providers can cache it.
        // An outside executor reads these names, so they are part of its protocol.
        briefing: {
          checkout: quote("About this checkout", [{ exact: notes.join("\n") }]),
          profile,
          project: projectSection(config, run),
          issue_type: typeSection(typeOf(run), role, sources),
          house_rules: ROLES_WITH_HOUSE_RULES.includes(role) && typeOf(run) === "DEV" ? await houseRules() : "",
          lessons: lessonsSection(approved, role, subject, config.learn.max_prompt_chars),
          past_decisions: past ? recallSection(past, subject) : "",
          run_memory: remembered ? runMemorySection(remembered, run) : "",
          linked_logs: linkedLogsSection(run),
          linked_pages: linkedPagesSection(run),
          earlier_work: earlierWorkSection(run, role),
          known_failures: role === "executor" ? baseFailuresSection(run) : "",
          directions: directionsSection(run),
        },
        extraTools: [
          ...(past ? recallTools(past) : []),
          ...(remembered ? runMemoryTools(remembered) : []),
          ...mcpTools,
        ],
      };
    },
  };
}
