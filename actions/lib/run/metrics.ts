import type { Metrics, Run } from "./schema.js";

const LOW_SUCCESS_RATE = 0.8;
const LONG_ROUND_MS = 600_000;
const IDLE_ROUNDS = 3;
const MOST_ALERTS = 10;

const rate = (part: number, whole: number) => (whole === 0 ? null : Math.round((part / whole) * 1000) / 1000);

/** Counts a conversation of any role. */
export function countConversation(
  metrics: Metrics,
  seen: { protocolErrors: number; contextUse: number; ms: number },
): void {
  metrics.protocol_errors += seen.protocolErrors;
  metrics.peak_context_use = Math.max(metrics.peak_context_use, Math.round(seen.contextUse * 1000) / 1000);
  metrics.longest_round_ms = Math.max(metrics.longest_round_ms, seen.ms);
}

/** Counts an executor round, however it ended. */
export function countScheduled(metrics: Metrics, reported: boolean, ms: number): void {
  metrics.rounds_scheduled += 1;
  metrics.rounds_reported += Number(reported);
  metrics.total_round_ms += ms;
  metrics.scheduling_success_rate = rate(metrics.rounds_reported, metrics.rounds_scheduled);
}

/** `advanced` is partial progress on a task that may take several rounds. It is neither a success nor a failure. */
export type RoundOutcome = "accepted" | "advanced" | "rejected";

export function countOutcome(metrics: Metrics, outcome: RoundOutcome): void {
  metrics.rounds_accepted += Number(outcome === "accepted");
  metrics.rounds_rejected += Number(outcome === "rejected");
  metrics.execution_success_rate = rate(metrics.rounds_accepted, metrics.rounds_accepted + metrics.rounds_rejected);
  metrics.idle_rounds = outcome === "accepted" ? 0 : metrics.idle_rounds + 1;
  metrics.longest_idle_rounds = Math.max(metrics.longest_idle_rounds, metrics.idle_rounds);
}

/** A rejected round's work was accepted after all, because its check was wrong. */
export function countOverturned(metrics: Metrics): void {
  metrics.rounds_rejected = Math.max(0, metrics.rounds_rejected - 1);
  countOutcome(metrics, "accepted");
}

export function warningsOf(metrics: Metrics): string[] {
  const warnings: [boolean, string][] = [
    [(metrics.execution_success_rate ?? 1) < LOW_SUCCESS_RATE, "Under 80% of the executor's rounds were accepted."],
    [metrics.longest_round_ms > LONG_ROUND_MS, "A round took more than 10 minutes."],
    [metrics.longest_idle_rounds >= IDLE_ROUNDS, "Three rounds in a row completed no task."],
  ];
  return warnings.filter(([holds]) => holds).map(([, text]) => text);
}

export function addAlert(run: Run, alert: string): void {
  if (!run.alerts.includes(alert)) run.alerts = [...run.alerts, alert].slice(-MOST_ALERTS);
}

/** Takes back the alerts whose cause is gone. False when there was none. */
export function dropAlerts(run: Run, about: RegExp): boolean {
  const before = run.alerts.length;
  run.alerts = run.alerts.filter((alert) => !about.test(alert));
  return run.alerts.length < before;
}

/** What went badly without stopping the run: the measures that are past their limits, then its jobs' warnings. */
export function alertsOf({ metrics, alerts }: Pick<Run, "metrics" | "alerts">): string[] {
  return [...warningsOf(metrics), ...alerts];
}
