import type { Run } from "../../run/schema.js";
import { waitsFor } from "../../run/transitions.js";
import type { StateDraft } from "../../state/draft.js";
import { flushSnapshot } from "../memory/flush.js";

/** A run that is paused or cancelled from outside its job may next be taken up on another machine. */
export async function flushIfStopped(draft: StateDraft, run: Run): Promise<void> {
  if (waitsFor(run, "paused")) await flushSnapshot(draft, run, "pause");
  else if (run.status === "cancelled") await flushSnapshot(draft, run, "stop");
}
