import type { ToolCall } from "../model/chat.js";
import { nudge } from "./calls.js";
import type { AgentContext, Outcome } from "./context.js";
import { Conversation, type Brief } from "./conversation.js";

/** Counts how often a call has come back since the model last tried anything new, such as a different edit. */
class RepeatGuard {
  private readonly known = new Set<string>();
  private readonly counts = new Map<string, number>();

  /** Takes the calls of one reply, and gives the highest count among them. */
  count(calls: readonly ToolCall[]): number {
    const keys = [...new Set(calls.map((call) => `${call.name} ${call.arguments}`))];
    if (keys.some((key) => !this.known.has(key))) this.counts.clear();
    let highest = 0;
    for (const key of keys) {
      const count = (this.counts.get(key) ?? 0) + 1;
      this.known.add(key);
      this.counts.set(key, count);
      highest = Math.max(highest, count);
    }
    return highest;
  }
}

const MAX_NUDGES_IN_A_ROW = 3;
const WARN_AT_REPEAT = 3;
const WARN_AT_CALLS_LEFT = 5;

/** Talks with the model until it submits, or until it is plain that it will not. */
export async function runLoop<T>(context: AgentContext, brief: Brief<T>): Promise<Outcome<T>> {
  const { role } = context.definition;
  const submit = brief.submission.name;
  const maxCalls = context.config.agents[role].max_calls;
  const stopped = (why: string): Outcome<T> => ({ kind: "stopped", reason: `The ${role} ${why}.` });
  const conversation = new Conversation(context, brief);
  const guard = new RepeatGuard();
  let nudges = 0;

  for (let callsLeft = maxCalls - 1; callsLeft >= 0; callsLeft--) {
    const turn = await conversation.next();
    const notices: string[] = [];

    nudges = turn.calls.length === 0 ? nudges + 1 : 0;
    if (nudges > 0) {
      const detail = nudge(turn.reply, submit);
      context.observer.record({ type: "protocol_error", detail });
      notices.push(detail);
    }
    if (nudges > MAX_NUDGES_IN_A_ROW) return stopped(`replied ${nudges} times in a row without a tool call`);

    const submits = turn.calls.some((call) => call.name === submit);
    const repeats = submits ? 0 : guard.count(turn.calls);
    if (repeats > WARN_AT_REPEAT) return stopped(`repeated the same call ${repeats} times, in spite of a warning`);
    if (repeats === WARN_AT_REPEAT) {
      notices.push(
        `Warning: you have repeated the same call. Once more ends the round: try another way, or ${submit}.`,
      );
    }

    if (callsLeft <= WARN_AT_CALLS_LEFT) notices.push(`Warning: replies left: ${callsLeft}. Finish with ${submit}.`);

    const outcome = await conversation.answer(turn, notices);
    if (outcome) return outcome;
  }
  return stopped(`used all ${maxCalls} model calls (agents.${role}.max_calls) without a valid ${submit}`);
}
