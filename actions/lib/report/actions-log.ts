import * as core from "@actions/core";
import type { Secrets } from "../base/secrets.js";
import { noteStep } from "../base/waits.js";
import { oneLine } from "./escape.js";
import { onEachChange, redacted, reportWaits, type Log } from "./log.js";

export function actionsLog(secrets: Secrets): Log {
  const safe = (text: string) => redacted(text, secrets);
  const waits = reportWaits(core.info, safe);
  const info = (text: string) => {
    core.info(safe(text));
    waits.printed();
  };
  return {
    info(text) {
      noteStep(text);
      info(text);
    },
    warn: (text) => core.warning(safe(text)),
    error: (text) => core.error(safe(text)),
    activity(_runId, text) {
      noteStep(text);
      info(`  ${oneLine(safe(text))}`);
    },
    detail(title, text) {
      core.startGroup(oneLine(safe(title)));
      info(text.trimEnd());
      core.endGroup();
    },
    progress: onEachChange(info),
    close: waits.stop,
  };
}
