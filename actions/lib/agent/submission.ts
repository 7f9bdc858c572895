import type { z } from "zod";
import type { Call } from "./calls.js";
import type { Outcome } from "./context.js";

/** The call that ends a role's conversation. */
export interface Submission<T> {
  name: string;
  description: string;
  schema: z.ZodType<T>;
  /** Why a well-formed submission goes back to the model, or null to take it. */
  objection(value: T): Promise<string | null> | string | null;
}

interface Decision<T> {
  answer: string;
  /** Null while the conversation goes on. */
  outcome: Outcome<T> | null;
}

const MAX_RETURNS = 3;

/** Takes a submission or sends it back, a bounded number of times for its form and again for its content. */
export class SubmissionDesk<T> {
  private readonly returns = { malformed: 0, refused: 0 };

  constructor(private readonly submission: Submission<T>) {}

  /** `calls` are all the submit calls of one reply. */
  async decide(calls: [Call, ...Call[]], besideFailure: boolean): Promise<Decision<T>> {
    const [call] = calls;
    if (calls.some((other) => other.arguments !== call.arguments)) {
      return this.sendBack("malformed", "The reply held submissions that differ. Send exactly one.");
    }
    if (call.problem !== null) return this.sendBack("malformed", call.problem);
    if (besideFailure) {
      return this.sendBack("malformed", "Another call in this reply failed. Deal with it, then submit alone.");
    }
    const value = call.value as T;
    const objection = await this.submission.objection(value);
    if (objection !== null) return this.sendBack("refused", objection);
    return { answer: "Received.", outcome: { kind: "submitted", value } };
  }

  private sendBack(fault: "malformed" | "refused", why: string): Decision<T> {
    const count = ++this.returns[fault];
    const reason = `${this.submission.name} was ${fault} ${count} times. The last time: ${why}`;
    return { answer: `INVALID_INPUT: ${why}`, outcome: count > MAX_RETURNS ? { kind: "stopped", reason } : null };
  }
}
