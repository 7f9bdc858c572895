import { oneLine } from "../report/escape.js";
import type { Log } from "../report/log.js";
import { addAlert } from "../run/metrics.js";
import type { Claim } from "../state/claim.js";
import type { Host } from "./host.js";

/** An alert stands by itself, and is read when the run has already gone on. */
const asSentence = (warning: string) =>
  warning.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/ Try again later\.$/, "");

/** A log whose warnings are also kept as the run's alerts, since nobody reads the log of a job that passes. */
export function alertingLog({ log, secrets }: Pick<Host, "log" | "secrets">, claim: Claim): Log {
  return {
    info: (text) => log.info(text),
    error: (text) => log.error(text),
    activity: (runId, text) => log.activity(runId, text),
    detail: (title, text) => log.detail(title, text),
    progress: (run) => log.progress(run),
    close: () => log.close(),
    warn(text) {
      log.warn(text);
      // Cutting comes last, since half a secret would not be recognised.
      const alert = oneLine(asSentence(secrets.redact(text.replace(`${claim.run.issue_id}: `, ""))));
      claim.changeNow((run) => addAlert(run, alert));
    },
  };
}
