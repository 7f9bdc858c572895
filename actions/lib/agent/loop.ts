import type { ToolCall } from "../model/chat.js";
import { nudge } from "./calls.js";
import type { AgentContext, AgentOutcome } from "./context.js";
import { Conversation, type Goal, type Turn } from "./conversation.js";

const MAX_NUDGES_IN_A_ROW = 3;
const WARN_AT_REPEAT = 3;
const WARN_AT_CALLS_LEFT = 5;

/** The agent loop: ask the model, run its tool calls, and repeat until it submits, is stuck or has no calls left. */
export async function runLoop<T>(context: AgentContext, goal: Goal<T>): Promise<AgentOutcome<T>> {
  const { role } = context.definition;
  const submit = goal.submission.name;
  const maxCalls = context.config.agents[role].max_calls;
  const stopped = (why: string): AgentOutcome<T> => ({ kind: "stopped", reason: `The ${role} ${why}.` });
  const conversation = new Conversation(context, goal);
  const detector = new StuckDetector(submit, context.observer);

  for (let callsLeft = maxCalls - 1; callsLeft >= 0; callsLeft--) {
    const turn = await conversation.askModel();

    const { stuck, warnings = [] } = detector.check(turn);
    if (stuck) return stopped(stuck);
    if (callsLeft <= WARN_AT_CALLS_LEFT) warnings.push(`Warning: replies left: ${callsLeft}. Finish with ${submit}.`);

    const outcome = await conversation.runCalls(turn, warnings);
    if (outcome) return outcome;
  }
  return stopped(`used all ${maxCalls} model calls (agents.${role}.max_calls) without a valid ${submit}`);
}

/** Notices a model that makes no tool calls, or the same call again and again. It warns first, and then gives up. */
class StuckDetector {
  private nudges = 0;
  private readonly seen = new Set<string>();
  private readonly repeats = new Map<string, number>();

  constructor(
    private readonly submit: string,
    private readonly observer: AgentContext["observer"],
  ) {}

  check({ reply, calls }: Turn): { stuck?: string; warnings?: string[] } {
    if (calls.length === 0) {
      const detail = nudge(reply, this.submit);
      this.observer.record({ type: "protocol_error", detail });
      if (++this.nudges <= MAX_NUDGES_IN_A_ROW) return { warnings: [detail] };
      return { stuck: `replied ${this.nudges} times in a row without a tool call` };
    }
    this.nudges = 0;

    const count = calls.some(({ name }) => name === this.submit) ? 0 : this.countRepeats(calls);
    if (count < WARN_AT_REPEAT) return {};
    if (count > WARN_AT_REPEAT) return { stuck: `repeated the same call ${count} times, in spite of a warning` };
    const advice = `Once more ends the round: try another way, or ${this.submit}.`;
    return { warnings: [`Warning: you have repeated the same call. ${advice}`] };
  }

  /** How often the most repeated of these calls was made since the model last tried something new, such as an edit. */
  private countRepeats(calls: readonly ToolCall[]): number {
    const keys = [...new Set(calls.map((call) => `${call.name} ${call.arguments}`))];
    if (keys.some((key) => !this.seen.has(key))) this.repeats.clear();
    for (const key of keys) {
      this.seen.add(key);
      this.repeats.set(key, (this.repeats.get(key) ?? 0) + 1);
    }
    return Math.max(...keys.map((key) => this.repeats.get(key)!));
  }
}
