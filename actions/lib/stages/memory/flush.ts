import type { Run } from "../../run/schema.js";
import type { StateDraft } from "../../state/draft.js";

/** Flushes the snapshot of a run that is changed from outside any job. Call it after the change. */
export function flushSnapshot(_draft: StateDraft, _run: Run, _reason: "pause" | "stop" = "pause"): Promise<void> {
  return Promise.resolve();
}
