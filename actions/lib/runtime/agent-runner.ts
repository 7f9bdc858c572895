import type { AgentContext, AgentEvent, AgentOutcome, ImageSource } from "../agent/context.js";
import type { AgentDefinition } from "../agent/definition.js";
import { guideSection } from "../agent/roles/sections.js";
import { cutTextNotices } from "../agent/unread-text.js";
import { messageOf } from "../base/failure.js";
import { Memo, once } from "../base/once.js";
import type { Config } from "../config/schema.js";
import type { Git } from "../git/git.js";
import type { ChatModel } from "../model/chat.js";
import { createModel } from "../model/client.js";
import { withFallback } from "../model/fallback.js";
import { isProviderDown } from "../model/faults.js";
import type { Workbench } from "../workspace/workbench.js";
import type { Worktree } from "../workspace/workspaces.js";
import { agentAt } from "./agent-prompts.js";
import { ProviderDown } from "./errors.js";
import type { Host } from "./host.js";
import { imageSource } from "./image-source.js";
import type { JobWorkspaces } from "./job-workspaces.js";
import type { RunWriter } from "./run-writer.js";
import { requireModels } from "./settings.js";
import { Tracer, type ConversationInfo, type ConversationListener } from "./tracer.js";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];

/** Like the config, the guide comes from the default branch: the work cannot instruct its own reviewers. */
export async function guideAt(git: Git, commit: string): Promise<string | null> {
  for (const name of GUIDES) {
    const bytes = await git.readFile(commit, name);
    const text = bytes && new TextDecoder().decode(bytes);
    if (text) return text;
  }
  return null;
}

/** What the features add to each conversation. */
export interface Briefer {
  brief(
    info: ConversationInfo,
    checkout: { files: string[]; notes: readonly string[] },
  ): Promise<Pick<AgentContext, "briefing" | "extraTools">>;
  listener(info: ConversationInfo): ConversationListener;
}

interface ContextOptions {
  signal?: AbortSignal;
  onEvent?: (event: AgentEvent) => void;
}

type RunRole<T> = (context: AgentContext) => Promise<AgentOutcome<T>>;

/** Starts a job's conversations: it gives each role its model, prompt and briefing, and meters and traces what follows. */
export class AgentRunner {
  private readonly definitions = new Memo<AgentDefinition>();
  private readonly guide = once(async () => {
    const guide = await guideAt(this.host.repo.git, this.writer.run.config_commit);
    for (const notice of cutTextNotices("the repository's guide", [guideSection(guide)])) this.writer.notice(notice);
    return guide;
  });
  /** The providers that an earlier conversation found down, which later ones need not wait for. */
  private readonly down = new Set<string>();
  private readonly imageSource: ImageSource;
  private tracesStarted: number;

  constructor(
    private readonly host: Pick<Host, "repo" | "machine" | "github" | "log" | "secrets">,
    private readonly config: Config,
    private readonly writer: RunWriter,
    private readonly workspaces: JobWorkspaces,
    private readonly briefer: Briefer,
  ) {
    this.imageSource = imageSource(host, config, writer);
    this.tracesStarted = writer.run.trace_count;
  }

  /** A conversation on a read-only checkout. Its commands may run in a throwaway copy. */
  async read<T extends object>(info: ConversationInfo, runRole: RunRole<T>): Promise<AgentOutcome<T>> {
    return this.converse(info, await (await this.workspaces.forBase()).openReadOnly(info.commit), runRole);
  }

  /** A conversation in a worktree, which is then removed. */
  async converse<T extends object>(
    info: ConversationInfo,
    worktree: Worktree,
    runRole: RunRole<T>,
  ): Promise<AgentOutcome<T>> {
    const tracer = this.startTrace(info);
    try {
      const outcome = await runRole(await this.context(tracer, worktree));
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

  startTrace(info: ConversationInfo): Tracer {
    return new Tracer(this.writer, this.host.secrets, this.briefer.listener(info), info, ++this.tracesStarted);
  }

  /** All that the agent loop needs for one conversation. */
  async context(tracer: Tracer, workbench: Workbench, { signal, onEvent }: ContextOptions = {}): Promise<AgentContext> {
    const { host, config, writer } = this;
    const { meter, heartbeat } = writer;
    const { role, commit } = tracer.info;
    const model = this.modelFor(tracer.info);
    const [definition, guide, files] = await Promise.all([
      this.definitionFor(tracer.info),
      this.guide(),
      host.repo.git.listFiles(commit),
    ]);
    const record = (event: AgentEvent) => {
      heartbeat.progress();
      tracer.record(event, model.promptTokens);
      if (event.type === "reply") {
        meter.count(role, event.reply);
        host.log.progress({ ...writer.run, usage: meter.usage });
        for (const call of event.reply.toolCalls)
          host.log.activity(
            writer.run.issue_id,
            `${role}: ${call.name} ${host.secrets.redact(call.arguments).slice(0, 120)}`,
          );
      }
      onEvent?.(event);
    };
    return {
      definition,
      model,
      workbench,
      config,
      secrets: host.secrets,
      signal: signal ?? writer.signal,
      repository: { guide, files },
      imageSource: this.imageSource,
      ...(await this.briefer.brief(tracer.info, { files, notes: workbench.notes })),
      observer: {
        beforeCall: () => meter.allowCall(),
        beforeTool: () => meter.allowTool(),
        progress: () => heartbeat.progress(),
        record,
      },
    };
  }

  /** `small_model` describes the role's own model, so a stronger one that takes over is spared its hints. */
  private definitionFor({ role, escalated }: ConversationInfo): Promise<AgentDefinition> {
    const { agents } = this.config;
    const config = escalated
      ? { ...this.config, agents: { ...agents, [role]: { ...agents[role], small_model: false } } }
      : this.config;
    return this.definitions.get(escalated ? `stronger ${role}` : role, () =>
      agentAt(this.host, { commit: this.writer.run.config_commit, config }, role),
    );
  }

  private modelFor({ role, escalated }: ConversationInfo): ChatModel {
    const { endpoints, fallbacks, escalation } = requireModels(this.host, this.config);
    const own = (escalated && escalation) || endpoints[role];
    const fallback = fallbacks.find((endpoint) => endpoint.role === role);
    const tell = (notice: string) => this.writer.notice(notice);
    const model = fallback ? withFallback(own, fallback, { down: this.down, tell }) : createModel(own);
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
      get seesImages() {
        return model.seesImages;
      },
      chat: (request) => model.chat(request).catch(nameRole),
    };
  }
}
