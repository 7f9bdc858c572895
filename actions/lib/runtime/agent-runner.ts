import type { AgentContext, AgentEvent, Outcome } from "../agent/context.js";
import { messageOf } from "../base/failure.js";
import type { Git } from "../git/git.js";
import type { ChatModel } from "../model/chat.js";
import { createModel } from "../model/client.js";
import { withFallback } from "../model/fallback.js";
import { isProviderDown } from "../model/faults.js";
import { briefingFor } from "../pipeline/briefing.js";
import type { Role } from "../run/protocol.js";
import { addNotice } from "../run/transitions.js";
import type { Workbench } from "../workspace/workbench.js";
import type { Worktree } from "../workspace/workspaces.js";
import { agentAt } from "./agent-prompts.js";
import { ProviderDown } from "./errors.js";
import type { Job } from "./run-writer.js";
import { requireModels } from "./settings.js";
import { Tracer } from "./tracer.js";

/** A role's model for one conversation. What one conversation learns of an outage, the job's later ones know. */
export async function modelFor(job: Job, role: Role): Promise<ChatModel> {
  const { endpoints, fallbacks } = requireModels(job.host, job.config);
  const fallback = fallbacks.find((endpoint) => endpoint.role === role);
  const { down, told } = await job.once("outages", () =>
    Promise.resolve({ down: new Set<string>(), told: new Set<string>() }),
  );
  const tell = (notice: string) => {
    if (told.has(notice)) return;
    told.add(notice);
    job.host.log.warn(`${job.run.issue_id}: ${notice}`);
    job.claim.defer((run) => addNotice(run, notice));
  };
  const model = fallback ? withFallback(endpoints[role], fallback, { down, tell }) : createModel(endpoints[role]);
  const nameRole = (error: unknown): never => {
    throw isProviderDown(error) ? new ProviderDown(role, error.message) : error;
  };
  return {
    get name() {
      return model.name;
    },
    get promptTokens() {
      return model.promptTokens;
    },
    chat: (request) => model.chat(request).catch(nameRole),
  };
}

const GUIDES = ["AGENTS.md", "CLAUDE.md"];

interface Seat {
  tracer: Tracer;
  workbench: Workbench;
  signal?: AbortSignal;
  onEvent?: (event: AgentEvent) => void;
}

/** Like the config, the guide comes from the default branch: the work cannot instruct its own reviewers. */
export async function guideAt(git: Git, commit: string): Promise<string | null> {
  for (const name of GUIDES) {
    const bytes = await git.readFile(commit, name);
    const text = bytes && new TextDecoder().decode(bytes);
    if (text) return text;
  }
  return null;
}

/** All that one role needs for one conversation, with its spending metered and its progress shown. */
export async function agentContext(job: Job, { tracer, workbench, signal, onEvent }: Seat): Promise<AgentContext> {
  const { host, config, meter, heartbeat } = job;
  const { role, commit } = tracer;
  const model = await modelFor(job, role);
  const [definition, guide, files] = await Promise.all([
    job.once(`agent ${role}`, () => agentAt(host, { commit: job.run.config_commit, config }, role)),
    job.once("guide", () => guideAt(host.git, job.run.config_commit)),
    host.git.listFiles(commit),
  ]);
  const record = (event: AgentEvent) => {
    heartbeat.progress();
    tracer.record(event, model.promptTokens);
    if (event.type === "reply") {
      meter.count(role, event.reply);
      host.log.progress({ ...job.run, usage: meter.usage });
      for (const call of event.reply.toolCalls) {
        host.log.activity(
          job.run.issue_id,
          `${role}: ${call.name} ${host.secrets.redact(call.arguments).slice(0, 120)}`,
        );
      }
    }
    onEvent?.(event);
  };
  return {
    definition,
    model,
    workbench,
    config,
    secrets: host.secrets,
    signal: signal ?? job.signal,
    repository: { guide, files },
    ...(await briefingFor(job, { role, taskId: tracer.taskId, tracked: files, notes: workbench.notes })),
    observer: { beforeCall: () => meter.allowCall(), progress: () => heartbeat.progress(), record },
  };
}

interface Occasion {
  role: Role;
  purpose: string;
  commit: string;
}

type Talk<T> = (context: AgentContext) => Promise<Outcome<T>>;

/** A traced conversation on a read-only checkout of `commit`. */
export async function whileReading<T extends object>(job: Job, occasion: Occasion, talk: Talk<T>): Promise<Outcome<T>> {
  return converse(job, { ...occasion, worktree: await (await job.workspaces()).reading(occasion.commit) }, talk);
}

/** A traced conversation in a worktree, which it then removes. `own` replaces parts of what the role is given. */
export async function converse<T extends object>(
  job: Job,
  { role, purpose, commit, worktree, own }: Occasion & { worktree: Worktree; own?: Partial<AgentContext> },
  talk: Talk<T>,
): Promise<Outcome<T>> {
  const tracer = new Tracer(job, role, { purpose, task_id: null, commit });
  try {
    const outcome = await talk({ ...(await agentContext(job, { tracer, workbench: worktree })), ...own });
    if (outcome.kind === "stopped") tracer.end("stopped", "", [outcome.reason]);
    else {
      const { verdict = "submitted", summary = "" }: { verdict?: string; summary?: string } = outcome.value;
      tracer.end(verdict, summary);
    }
    return outcome;
  } catch (error) {
    tracer.end("interrupted", "", [messageOf(error)]);
    throw error;
  } finally {
    await worktree.dispose();
  }
}
