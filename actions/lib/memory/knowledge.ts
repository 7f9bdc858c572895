import type { Decision } from "../run/protocol.js";
import type { Run } from "../run/schema.js";
import type { StateDraft } from "../state/draft.js";

export function keepDecisions(_draft: StateDraft, _run: Run, _decisions: Decision[]): Promise<void> {
  return Promise.resolve();
}
