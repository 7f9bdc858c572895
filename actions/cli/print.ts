import type { Secrets } from "../lib/base/secrets.js";
import { jsonText } from "../lib/report/escape.js";
import { redacted } from "../lib/report/log.js";

export function printText(text: string, secrets: Secrets): void {
  console.log(redacted(text, secrets));
}

export function printJson(data: unknown, secrets: Secrets, { indent } = { indent: 2 }): void {
  console.log(jsonText(secrets.redactAll(data), indent));
}

/** How wide a line of `printText` may be. A pipe has no limit. */
export function stdoutColumns(): number {
  return process.stdout.columns || Infinity;
}
