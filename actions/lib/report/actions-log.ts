import * as core from "@actions/core";
import type { Secrets } from "../run/secrets.js";
import { oneLine } from "./foreign-text.js";
import { onEachChange, redacted } from "./log-lines.js";
import type { Log } from "./log.js";

export function actionsLog(secrets: Secrets): Log {
  const safe = (text: string) => redacted(text, secrets);
  const info = (text: string) => core.info(safe(text));
  return {
    info,
    warn: (text) => core.warning(safe(text)),
    error: (text) => core.error(safe(text)),
    activity: (_runId, text) => core.info(`  ${oneLine(safe(text))}`),
    detail(title, text) {
      core.startGroup(oneLine(safe(title)));
      info(text.trimEnd());
      core.endGroup();
    },
    progress: onEachChange(info),
    close() {},
  };
}
