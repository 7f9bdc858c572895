import { Failure } from "../lib/base/failure.js";
import { learn } from "../lib/features/learn/learn.js";
import { learnText, type LearnReport } from "../lib/features/learn/wording.js";
import { Interruption } from "../lib/runtime/errors.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { pushTarget } from "./push.js";
import { Sources } from "./sources.js";

const HEADINGS = { local: "Local runs", github: "Runs on GitHub" };

/** Local runs and runs on GitHub have separate state branches, so each gets its own proposal. */
export async function learnAll(terminal: Terminal, { push, json }: { push?: boolean; json?: boolean }) {
  const { log, secrets } = terminal;
  const sources = await Sources.open(terminal);
  const branches = push ? await pushTarget(terminal.checkout, sources) : null;
  const [local, remoteHost] = await sources.hosts();
  const passes = [
    () => learn(local, sources.settings, { github: remoteHost?.github ?? null, branches }),
    ...(remoteHost ? [async () => learn(remoteHost, await currentSettings(remoteHost.repo))] : []),
  ];

  const reports: LearnReport[] = [];
  const problems: string[] = [];
  let isUsage = false;
  for (const pass of passes) {
    try {
      reports.push(await pass());
    } catch (error) {
      if (!(error instanceof Failure || error instanceof Interruption)) throw error;
      log.error(error.message);
      problems.push(error.message);
      if (error instanceof Interruption) break;
      isUsage ||= error.code === "config" || error.code === "sandbox";
    }
  }

  log.close();
  if (json) printJson({ sources: reports, problems }, secrets);
  else
    for (const report of reports)
      printText(`${remoteHost ? `${HEADINGS[report.source]}\n` : ""}${learnText(report)}`, secrets);
  if (isUsage) return EXIT.usage;
  const isUnfinished =
    problems.length > 0 || reports.some(({ outcome }) => outcome === "held" || outcome === "overtaken");
  return isUnfinished ? EXIT.unfinished : EXIT.succeeded;
}
