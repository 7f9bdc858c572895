import { Failure } from "../lib/base/failure.js";
import { keptReportOf } from "../lib/features/research/deliver.js";
import { outcomeText } from "../lib/report/outcome.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";
import { publisher } from "./push.js";
import { runAll } from "./run-items.js";
import { Sources } from "./sources.js";
import { removeOrphans } from "./sweep.js";
import { watch } from "./watch.js";

interface RunOptions {
  message?: string;
  push?: boolean;
  watch?: boolean;
  json?: boolean;
}

export async function run(terminal: Terminal, targets: string[], options: RunOptions): Promise<number> {
  const { log, secrets } = terminal;
  const namesIssues = targets.length > 0 || options.message !== undefined;
  if (options.watch && namesIssues) throw new Failure("config", "--watch runs every ready issue. Name none beside it.");
  const sources = await Sources.open(terminal);
  const after = options.push ? await publisher(terminal.checkout, sources) : undefined;
  await removeOrphans(terminal, sources);
  if (options.watch) return watch(terminal, sources, { after, json: options.json });

  const { items, problems: unread } = namesIssues
    ? { items: await sources.named(targets, options.message), problems: [] }
    : await sources.ready("end_waiting");
  for (const problem of unread) log.error(problem);
  if (items.length === 0) {
    const { local_dir, github } = sources.settings.config.tracker;
    log.info(`No issue is ready. Write one in ${local_dir}/, label one ${github.labels[0]}, or pass -m "a sentence".`);
  }
  const { runs, problems } = secrets.redactAll(await runAll(items, { waits: true, after }));
  problems.unshift(...unread);

  log.close();
  if (options.json) printJson({ runs, problems }, secrets);
  else for (const one of runs) printText((await keptReportOf(sources.local, one)) + outcomeText(one), secrets);
  const allSucceeded = runs.length === items.length && runs.every(({ status }) => status === "succeeded");
  return allSucceeded && problems.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}
