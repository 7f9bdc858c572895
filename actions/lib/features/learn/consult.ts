import type { AgentContext } from "../../agent/context.js";
import type { AgentDefinition } from "../../agent/definition.js";
import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { ChatModel } from "../../model/chat.js";
import { createModel } from "../../model/client.js";
import { withFallback } from "../../model/fallback.js";
import { dailyBudgetHold } from "../../run/queue.js";
import { agentAt } from "../../runtime/agent-prompts.js";
import { guideAt } from "../../runtime/agent-runner.js";
import { RunHeld } from "../../runtime/errors.js";
import type { Host } from "../../runtime/host.js";
import { McpServers } from "../../runtime/mcp-servers.js";
import { addNamedSecrets } from "../../runtime/secret-variables.js";
import { requireModels, type Settings } from "../../runtime/settings.js";
import { Workspaces } from "../../workspace/workspaces.js";
import { runLearner, type LearnRequest, type Proposals } from "./agent.js";
import type { LearnerState } from "./bookmark.js";

/** The learner's spend. It has the same limits as a run, and each reply's cost is saved before the reply is used. */
export class LearnerBudget {
  costUsd = 0;
  private unpricedTokens = 0;

  constructor(
    private readonly state: LearnerState,
    private readonly limits: Config["budget"],
    private todayUsd: number,
  ) {}

  allowCall(): void {
    const { max_usd, max_tokens, max_usd_per_day } = this.limits;
    if (this.todayUsd >= max_usd_per_day) throw new RunHeld(dailyBudgetHold(max_usd_per_day));
    const key = this.costUsd >= max_usd ? "max_usd" : this.unpricedTokens >= max_tokens ? "max_tokens" : null;
    if (key === null) return;
    const advice = "Raise it, or lower learn.max_runs. The new runs wait for the next time.";
    throw new Failure("budget", `The learner has used all of budget.${key} (${this.limits[key]}). ${advice}`);
  }

  metered(model: ChatModel): ChatModel {
    return {
      get name() {
        return model.name;
      },
      seesImages: false,
      get promptTokens() {
        return model.promptTokens;
      },
      chat: async (request) => {
        const reply = await model.chat(request);
        if (reply.kind === "overflow") return reply;
        this.costUsd += reply.spend.cost_usd;
        this.unpricedTokens += reply.spend.unpriced_tokens;
        this.todayUsd = await this.state.spend(reply.spend.cost_usd);
        return reply;
      },
    };
  }
}

type LearnerHost = Pick<Host, "repo" | "machine" | "log" | "secrets" | "signal">;

/** One conversation outside any run, with the learner's model and MCP tools, on a read-only checkout of `commit`. */
export async function withLearnersModel<T>(
  host: LearnerHost,
  { commit, config }: Pick<Settings, "commit" | "config">,
  { budget, definition }: { budget: LearnerBudget; definition: AgentDefinition },
  converse: (context: AgentContext) => Promise<T>,
): Promise<T> {
  const { log, secrets, signal } = host;
  const { git } = host.repo;
  addNamedSecrets(host, config);
  const { endpoints, fallbacks } = requireModels(host, config);
  const fallback = fallbacks.find(({ role }) => role === "learner");
  const model = fallback
    ? withFallback(endpoints.learner, fallback, { down: new Set(), tell: (notice) => log.warn(notice) })
    : createModel(endpoints.learner);
  const sandbox = await host.machine.sandbox(config);
  const root = await host.machine.scratchDir(config);
  const workspaces = new Workspaces({ git, sandbox, config, baseCommit: commit, root, cache: null, signal, log });
  const servers = new McpServers(host, config);
  try {
    return await converse({
      definition,
      model: budget.metered(model),
      workbench: await workspaces.openReadOnly(commit),
      config,
      secrets,
      signal,
      repository: { guide: await guideAt(git, commit), files: await git.listFiles(commit) },
      briefing: {},
      extraTools: await servers.toolsFor("learner"),
      observer: {
        beforeCall: () => budget.allowCall(),
        progress: () => {},
        record(event) {
          if (event.type === "tool" && !event.ok) log.detail(`The model's call to ${event.name} failed`, event.result);
        },
      },
    });
  } finally {
    await servers.close();
    await workspaces.dispose();
  }
}

/** The learner's one conversation, on the default branch. */
export async function askLearner(
  host: LearnerHost,
  settings: Settings,
  budget: LearnerBudget,
  request: LearnRequest,
): Promise<Proposals> {
  const definition = await agentAt(host, settings, "learner");
  const outcome = await withLearnersModel(host, settings, { budget, definition }, (context) =>
    runLearner(context, request),
  );
  if (outcome.kind === "submitted") return host.secrets.redactAll(outcome.value);
  throw new Failure("protocol", `${outcome.reason}\nNothing was proposed. The new runs wait for the next time.`);
}
