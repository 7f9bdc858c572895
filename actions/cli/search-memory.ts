import { readKnowledge } from "../lib/features/memory/knowledge.js";
import { PastDecisions, type PastDecision } from "../lib/features/memory/recall.js";
import { oneLine } from "../lib/report/escape.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { Sources } from "./sources.js";

export interface SearchOptions {
  limit: number;
  config?: string;
  json?: boolean;
}

function decisionText({ issue_id, finished_at, title, text, files, url }: PastDecision): string {
  const lines = [`${issue_id}, ${finished_at.slice(0, 10)}: ${title}`, text, files.join(", "), url ?? ""];
  return lines.flatMap((line) => (line === "" ? [] : [oneLine(line, Infinity)])).join("\n  ");
}

/** Local issues and GitHub's have a state branch each, and both are searched. */
export async function searchMemory(terminal: Terminal, words: string[], { limit, json }: SearchOptions) {
  const hosts = await (await Sources.open(terminal)).hosts();
  const entries = await Promise.all(hosts.map(async (host) => readKnowledge(host, await host.store.read())));
  const past = new PastDecisions(entries.flat());
  const found = past.search(words);
  const decisions = found.slice(0, limit);

  const { secrets } = terminal.shared;
  const rest = found.length > limit ? [`${found.length - limit} more. Raise --limit to see them.`] : [];
  const none = past.size === 0 ? "No run has left a decision yet." : "No past decision bears on that.";
  if (json) printJson({ total: found.length, decisions }, secrets);
  else printText([...decisions.map(decisionText), ...rest].join("\n\n") || none, secrets);
  return EXIT.succeeded;
}
