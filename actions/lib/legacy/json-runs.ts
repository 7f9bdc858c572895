import stripJsonComments from "strip-json-comments";
import { messageOf } from "../base/failure.js";
import { isMap } from "../config/tree.js";
import { refusal, type Table } from "./source.js";

function parse(text: string, path: string): unknown {
  // Comments become blanks, so a position still names its line.
  const json = stripJsonComments(text.replace(/\r\n?/g, "\n"), { trailingCommas: true });
  try {
    return JSON.parse(json);
  } catch (error) {
    // Some of these messages quote the file, which may hold a secret.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*| in JSON at .*| at position .*/s, "");
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position === undefined ? "" : ` on line ${json.slice(0, Number(position)).split("\n").length}`;
    throw refusal(path, `is not valid JSON${line}: ${cause}. Mend a copy, and migrate that.`);
  }
}

/** The JSON daemon's one array of runs, which may have comments and trailing commas. */
export function readRuns(text: string, path: string): Table {
  const rows = parse(text, path);
  if (!Array.isArray(rows) || (rows.length > 0 && !rows.some((row) => isMap(row) && "issue_id" in row)))
    throw refusal(path, "does not hold one array of runs, each with an `issue_id`. Is it the daemon's runs.jsonc?");
  return { daemon: "json", name: "runs", rows };
}
