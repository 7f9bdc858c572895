import { keepDecisions } from "../../actions/lib/features/memory/knowledge.js";
import { aFinishedRun } from "./runs.js";

const FINISHED = aFinishedRun();

/** A run that ended `number` hours into 2025, with its decisions, each given as its text and then its files. */
export function pastRun(number, decisions, changes = {}) {
  const finished_at = new Date(Date.UTC(2025, 0, 1, number)).toISOString();
  return {
    run: { ...FINISHED, issue_id: `GH-${number}`, title: `Change ${number}`, finished_at, ...changes },
    decisions: decisions.map(([text, ...files]) => ({ text, files })),
  };
}

export function remember(store, pastRuns) {
  return store.write("remember", async (draft) => {
    for (const { run, decisions } of pastRuns) await keepDecisions(draft, run, decisions);
  });
}
