import type { ToolCall } from "../model/chat.js";

/** Counts how often a call has come back since the model last tried anything new, such as a different edit. */
export class RepeatGuard {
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
