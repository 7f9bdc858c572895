import { Secrets } from "../../../actions/lib/base/secrets.js";
import { recordSchema } from "../../../actions/lib/features/memory/record.js";
import { writeDueRecords } from "../../../actions/lib/features/memory/write.js";
import { emptyQueue } from "../../../actions/lib/run/queue.js";
import { StateDraft } from "../../../actions/lib/state/draft.js";
import { aRun, aTask } from "../../support/runs.js";

export const NOW = new Date("2026-01-05T10:00:00.000Z");
export const daysLater = (days) => new Date(NOW.getTime() + days * 86_400_000);
export const aDraft = (secrets = new Secrets()) => new StateDraft(null, emptyQueue(), secrets);

export const aRecord = (changes = {}) =>
  recordSchema.parse({
    schema_version: 1,
    issue_id: "GH-1",
    trace_id: "trace-1",
    name: "plan",
    kind: "plan",
    role: "planner",
    at: NOW.toISOString(),
    summary: "Normalise first.",
    ...changes,
  });

/** A run whose plan has two tasks, a decision and a constraint. */
export const aPlannedRun = (changes = {}) =>
  aRun({
    phase: "executing",
    plan: {
      summary: "Normalise first.",
      constraints: ["Add no *package*\n## at all"],
      decisions: [{ text: "Use NFKD (not NFC)", files: ["slug.js"] }],
      setup_command: null,
      ci_command: null,
    },
    tasks: ["T1", "T2"].map((task_id, index) => aTask({ task_id, status: "pending", sprint: index + 1 })),
    ...changes,
  });

/** Writes the records that are due, as a job's write does. */
export const recordDue = (run, draft = aDraft()) => writeDueRecords(draft, run, NOW);

export const byName = (records) => new Map(records.map((record) => [record.name, record]));
