import type { ChatModel } from "../../model/chat.js";
import { createModel } from "../../model/client.js";
import { withFallback } from "../../model/fallback.js";
import { isProviderDown } from "../../model/faults.js";
import type { Role } from "../../run/protocol.js";
import { addNotice } from "../../run/transitions.js";
import { ProviderDown } from "../host/host.js";
import { requireModels } from "../host/settings.js";
import type { Job } from "./job.js";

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
