import { jsonText } from "../lib/report/foreign-text.js";
import { redacted } from "../lib/report/log-lines.js";
import type { Secrets } from "../lib/run/secrets.js";

export function printText(text: string, secrets: Secrets): void {
  console.log(redacted(text, secrets));
}

export function printJson(data: unknown, secrets: Secrets, { indent } = { indent: 2 }): void {
  console.log(jsonText(secrets.redactAll(data), indent));
}
