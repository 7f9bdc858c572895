import { logText } from "../../report/escape.js";
import { typeOf } from "../../run/analysis.js";
import { keptReportPath } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../host/host.js";

/** A local issue's report, for a terminal. Empty for any other run. */
export async function keptReportOf({ store }: Host, run: Run): Promise<string> {
  if (run.status !== "succeeded" || run.issue_number !== null || typeOf(run) !== "RESEARCH") return "";
  const report = await (await store.read()).file(keptReportPath(run.issue_id));
  return report === null ? "" : `${logText(report.toString())}\n`;
}
