import { warningsOf } from "../run/metrics.js";
import type { Run } from "../run/schema.js";
import { table, type Block } from "./document.js";
import { duration } from "./wording.js";

const percent = (share: number | null) => (share === null ? "–" : `${Math.round(share * 100)}%`);

export function metricsTable({ metrics }: Run): Block[] {
  if (metrics.rounds_scheduled === 0) return [];
  const { rounds_scheduled: scheduled, rounds_reported: reported, rounds_accepted: accepted } = metrics;
  const rows = [
    [
      "Scheduling success",
      `${percent(metrics.scheduling_success_rate)} (${reported} of ${scheduled} rounds gave a report)`,
    ],
    [
      "Execution success",
      `${percent(metrics.execution_success_rate)} (${accepted} accepted, ${metrics.rounds_rejected} rejected)`,
    ],
    ["Protocol errors", String(metrics.protocol_errors)],
    [
      "Round time",
      `${duration(metrics.total_round_ms / scheduled)} on average, ${duration(metrics.longest_round_ms)} at most`,
    ],
    ["Context use", `${percent(metrics.peak_context_use)} at most`],
    ["Peak memory", `${metrics.peak_memory_mb} MB`],
    ["Times a person stepped in", String(metrics.interventions)],
  ];
  return [table(["Measure", "Value"], rows, "Metrics"), ...warningsOf(metrics).map((warning) => `> ⚠ ${warning}`)];
}
