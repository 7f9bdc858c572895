import { Failure } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { ChatModel } from "../../model/chat.js";
import { dailyBudgetHold } from "../../run/queue.js";
import { Held } from "../host/host.js";
import type { LearnerState } from "./bookmark.js";

/** What the learner spends. It has a run's limits, and each reply is added to the day's cost before it is used. */
export class Purse {
  costUsd = 0;
  private unpricedTokens = 0;

  constructor(
    private readonly state: LearnerState,
    private readonly budget: Config["budget"],
    private todayUsd: number,
  ) {}

  allowCall(): void {
    const { max_usd, max_tokens, max_usd_per_day } = this.budget;
    if (this.todayUsd >= max_usd_per_day) throw new Held(dailyBudgetHold(max_usd_per_day));
    const key = this.costUsd >= max_usd ? "max_usd" : this.unpricedTokens >= max_tokens ? "max_tokens" : null;
    if (key === null) return;
    const advice = "Raise it, or lower learn.max_runs. The new runs wait for the next time.";
    throw new Failure("budget", `The learner has used all of budget.${key} (${this.budget[key]}). ${advice}`);
  }

  paying(model: ChatModel): ChatModel {
    return {
      get name() {
        return model.name;
      },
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
