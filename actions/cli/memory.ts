import { Failure, messageOf } from "../lib/base/failure.js";
import { someOf } from "../lib/base/text.js";
import { BACKEND_TITLES, whyUnfit, type BackendName } from "../lib/features/memory/backends/all.js";
import { readKnowledge } from "../lib/features/memory/knowledge.js";
import { PastDecisions, standingOf, type PastDecision } from "../lib/features/memory/recall.js";
import { recordText } from "../lib/features/memory/record.js";
import { recoverMemory, recoverySummary } from "../lib/features/memory/restore.js";
import { indexText } from "../lib/features/memory/run-index.js";
import { pendingAsks } from "../lib/features/memory/snapshot.js";
import { issuesRemembered } from "../lib/features/memory/storage.js";
import { moveMemoryTo } from "../lib/features/memory/transfer.js";
import { oneLine } from "../lib/report/escape.js";
import type { Host } from "../lib/runtime/host.js";
import { currentSettings, type Settings } from "../lib/runtime/settings.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { Sources } from "./sources.js";

export async function showMemory(terminal: Terminal, target: string, options: { record?: string; json?: boolean }) {
  const { record: name, json } = options;
  const { secrets, log } = terminal;
  const { host, view, run } = await (await Sources.open(terminal)).find(target);
  const { restored, journal: own } = await recoverMemory(host, (await currentSettings(host.repo)).config, view, run);
  const journal = run.journal
    .flatMap((made) => own.filter(({ record }) => record.name === made))
    .map(({ record, backend }) => ({ ...record, backend }));
  const { source, index, context, warnings } = restored;
  for (const warning of warnings) log.warn(warning);

  if (name !== undefined) {
    const record = journal.find((one) => one.name === name);
    const names = journal.map((one) => one.name).join(", ") || "none yet";
    if (!record) throw new Failure("config", `${run.issue_id} has no record "${name}". It has: ${names}.`);
    if (json) printJson(record, secrets);
    else printText(recordText(record), secrets);
    return EXIT.succeeded;
  }

  const asks = pendingAsks(run);
  const listing = (title: string, lines: string[]) => (lines.length > 0 ? [`${title}:`, ...lines].join("\n- ") : "");
  const blocks = [
    `${run.issue_id}: ${run.journal.length === 0 ? "its journal has no record yet" : recoverySummary(restored)}`,
    listing("Context Snapshot", context),
    indexText(index),
    listing("Pending User Asks", asks),
    listing(
      "Journal",
      journal.map((one) => `${one.name} (${one.role}, in ${BACKEND_TITLES[one.backend]}): ${oneLine(one.summary)}`),
    ),
  ];
  if (json) printJson({ issue_id: run.issue_id, source, warnings, context, asks, index, journal }, secrets);
  else printText(blocks.filter(Boolean).join("\n\n"), secrets);
  return EXIT.succeeded;
}

/** The named runs, or every run that has a journal if none is named. */
async function issuesOf(sources: Sources, targets: string[]): Promise<{ host: Host; id: string }[]> {
  const issues = [];
  for (const target of targets) {
    const { host, run } = await sources.find(target);
    issues.push({ host, id: run.issue_id });
  }
  for (const host of targets.length > 0 ? [] : await sources.hosts()) {
    for (const id of await issuesRemembered(await host.store.read())) issues.push({ host, id });
  }
  return issues;
}

export async function moveMemory(
  terminal: Terminal,
  targets: string[],
  { to, json }: { to?: BackendName; json?: boolean },
) {
  const { secrets, signal, log } = terminal;
  const configs = new Map<Host, Settings>();
  const results = [];
  const passedOver = new Map<string, string[]>();
  const issues = await issuesOf(await Sources.open(terminal), targets);
  for (const { host, id } of issues) {
    if (signal.aborted) break;
    if (!configs.has(host)) configs.set(host, await currentSettings(host.repo));
    const { config } = configs.get(host)!;
    const backend = to ?? config.memory.journal;
    const unfit = targets.length === 0 && whyUnfit(host, config, backend, id);
    if (unfit) {
      passedOver.set(unfit, [...(passedOver.get(unfit) ?? []), id]);
      continue;
    }
    const result = await moveMemoryTo(host, config, id, backend).catch((error: unknown) => ({
      moved: 0,
      problems: [`${messageOf(error)} No record is lost: run the command again.`],
    }));
    results.push({ issue_id: id, to: backend, ...result });
  }

  const lines = results.map(({ issue_id, to: backend, moved, problems }) =>
    [`${issue_id}: ${moved} moved to ${BACKEND_TITLES[backend]}.`, ...problems].join(" "),
  );
  for (const [why, ids] of passedOver) log.warn(`The memory of ${someOf(ids)} stays where it is. ${why}`);
  const none = issues.length === 0 ? "No run has a journal yet." : "Nothing was moved.";
  if (json) printJson(results, secrets);
  else printText(lines.join("\n") || (signal.aborted ? "Interrupted." : none), secrets);
  return signal.aborted || results.some(({ problems }) => problems.length > 0) ? EXIT.unfinished : EXIT.succeeded;
}

function decisionText(decision: PastDecision): string {
  const { issue_id, finished_at, title, text, files, url } = decision;
  const heading = `${issue_id}, ${finished_at.slice(0, 10)}${standingOf(decision)}: ${title}`;
  const lines = [heading, text, files.join(", "), url ?? ""];
  return lines.flatMap((line) => (line === "" ? [] : [oneLine(line, Infinity)])).join("\n  ");
}

/** Local runs and runs on GitHub have separate state branches, and both are searched. */
export async function searchMemory(terminal: Terminal, words: string[], options: { limit: number; json?: boolean }) {
  const { limit, json } = options;
  const hosts = await (await Sources.open(terminal)).hosts();
  const entries = await Promise.all(hosts.map(async (host) => readKnowledge(host, await host.store.read())));
  const past = new PastDecisions(entries.flat());
  const found = past.search(words);
  const decisions = found.slice(0, limit);

  const { secrets } = terminal;
  const rest = found.length > limit ? [`${found.length - limit} more. Raise --limit to see them.`] : [];
  const none = past.size === 0 ? "No run has left a decision yet." : "No past decision bears on that.";
  if (json) printJson({ total: found.length, decisions }, secrets);
  else printText([...decisions.map(decisionText), ...rest].join("\n\n") || none, secrets);
  return EXIT.succeeded;
}
