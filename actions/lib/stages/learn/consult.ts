import { runLearner, type LearnRequest, type Proposals } from "../../agent/learner.js";
import { Failure } from "../../base/failure.js";
import { createModel } from "../../model/client.js";
import { withFallback } from "../../model/fallback.js";
import { Workspaces } from "../../workspace/workspaces.js";
import { agentAt } from "../briefing/agents.js";
import type { Host } from "../host/host.js";
import { McpServers } from "../host/mcp-servers.js";
import { addNamedSecrets } from "../host/secret-variables.js";
import { requireModels, type Settings } from "../host/settings.js";
import { guideAt } from "../job/conversation.js";
import type { Purse } from "./purse.js";

/** The learner's one conversation, on a read-only checkout of the default branch. */
export async function consult(
  host: Host,
  { commit, config }: Settings,
  purse: Purse,
  request: LearnRequest,
): Promise<Proposals> {
  const { git, log, secrets, signal } = host;
  addNamedSecrets(host, config);
  const { endpoints, fallbacks } = requireModels(host, config);
  const fallback = fallbacks.find(({ role }) => role === "learner");
  const model = fallback
    ? withFallback(endpoints.learner, fallback, { down: new Set(), tell: (notice) => log.warn(notice) })
    : createModel(endpoints.learner);
  const sandbox = await host.sandbox(config);
  const root = await host.scratchDir(config);
  const workspaces = new Workspaces({ git, sandbox, config, baseCommit: commit, root, cache: null, signal, log });
  const servers = new McpServers(host, config);
  try {
    const outcome = await runLearner(
      {
        definition: await agentAt(host, { commit, config }, "learner"),
        model: purse.paying(model),
        workbench: await workspaces.reading(commit),
        config,
        secrets,
        signal,
        repository: { guide: await guideAt(git, commit), files: await git.listFiles(commit) },
        briefing: [],
        extraTools: await servers.toolsFor("learner"),
        observer: {
          beforeCall: () => purse.allowCall(),
          progress: () => {},
          record(event) {
            if (event.type === "tool" && !event.ok) log.detail(`The learner's ${event.name} failed`, event.result);
          },
        },
      },
      request,
    );
    if (outcome.kind === "submitted") return secrets.redactAll(outcome.value);
    throw new Failure("protocol", `${outcome.reason}\nNothing was proposed. The new runs wait for the next time.`);
  } finally {
    await servers.close();
    await workspaces.dispose();
  }
}
