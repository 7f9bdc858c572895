import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import { ARMS, comparable, scoreOf, type Arm } from "../lib/run/eval-score.js";
import type { Host } from "../lib/runtime/host.js";
import { requireModels } from "../lib/runtime/settings.js";
import { EXIT, type Basics } from "../lib/runtime/terminal/terminal.js";
import { evaluate } from "../lib/stages/eval/evaluate.js";
import { Results } from "../lib/stages/eval/results.js";
import { singlePass } from "../lib/stages/eval/single-pass.js";
import { predictionsBesides, predictionsOf } from "../lib/stages/eval/swe-bench.js";
import { digestOfFolder } from "../lib/stages/eval/task-folder.js";
import { digestOf, type EvalTask } from "../lib/stages/eval/task.js";
import type { Contender } from "../lib/stages/eval/trial.js";
import { evalText, type EvalReport } from "./eval-report.js";
import { openSuite, venueOf } from "./eval-tasks.js";
import { verify } from "./eval-verify.js";
import { runToEnd } from "./orders.js";
import { printJson, printText } from "./print.js";

export interface EvalOptions {
  task?: string[];
  arm?: Arm;
  out: string;
  minutes?: number;
  jobs: number;
  verify?: boolean;
  repos: string;
  testCommand?: string;
  config?: string;
  json?: boolean;
}

const CONTENDERS: Record<Arm, Contender> = {
  single: singlePass,
  pipeline: (host, request, settings) => runToEnd({ host, request, settings }, { waits: true }),
};

/** What is being measured. Its name differs whenever results would not be comparable. */
async function subjectOf(host: Host, config: Config, { testCommand }: EvalOptions) {
  const manifest: unknown = JSON.parse(await readFile(join(host.packageRoot, "package.json"), "utf8"));
  const { version } = z.object({ version: z.string() }).parse(manifest);
  const { endpoints, notices } = requireModels(host, config);
  for (const notice of notices) host.log.info(notice);
  const { analyst, planner, executor, reviewer } = endpoints;
  const used = [...(config.agents.analyst.enabled ? [analyst] : []), planner, executor, reviewer];
  const prompts = await digestOfFolder(join(host.packageRoot, "agents"));
  // The daily limit decides only how many trials start, so raising it keeps those that were paid for.
  const settings = { ...config, budget: { ...config.budget, max_usd_per_day: null } };
  const digest = digestOf([
    version,
    prompts,
    settings,
    used.map(({ model, baseUrl }) => [model, baseUrl]),
    testCommand,
  ]);
  return {
    version,
    models: Object.fromEntries(used.map(({ role, model }) => [role, model])),
    name: `${executor.model.replace(/\W+/g, "-").replace(/^-/, "").slice(-60)}-${digest.slice(0, 8)}`,
  };
}

/** Of every stored result, so that a data set can be run a few instances, or a file, at a time. */
async function writePredictions(results: Results, tasks: EvalTask[], arm: Arm, name: string): Promise<string> {
  const trials = [];
  for (const task of tasks) trials.push(await results.read(task, arm));
  const stored = trials.filter((trial) => trial !== null);
  const file = `predictions-${arm}.jsonl`;
  const others = predictionsBesides(tasks, await results.written(file));
  return results.write(file, others + predictionsOf(stored, `harness-${arm}-${name}`));
}

export async function evalTasks(basics: Basics, path: string | undefined, options: EvalOptions): Promise<number> {
  const { log, secrets, signal, configFile } = basics.shared;
  const deadline = Date.now() + (options.minutes ?? Infinity) * 60_000;
  const { config, notices } = parseConfig(configFile?.bytes ?? null, configFile?.name ?? CONFIG_PATH);
  for (const notice of notices) log.info(notice);
  const suite = await openSuite(basics, path, options);
  const venue = venueOf(basics, config, suite.answers);
  // A missing sandbox or key is found before anything is written.
  const host = venue.hostIn(basics.root, config);
  await host.sandbox(config);
  if (options.verify) return verify(basics, venue, suite.chosen, options);

  const { name, ...subject } = await subjectOf(host, config, options);
  const results = await Results.open(resolve(options.out, name));
  log.info(`Results are kept in ${results.dir}`);
  const arms = options.arm ? [options.arm] : ARMS;
  const besideResults = venueOf(basics, config, [...suite.answers, results.dir]);
  const programme = { tasks: suite.chosen, arms, contenders: CONTENDERS, jobs: options.jobs, deadline };
  const { trials, missing } = await evaluate(besideResults, { ...programme, results, log, signal });

  const isScored = suite.tasks.every(({ hidden }) => hidden !== null);
  const trialsOf = (arm: Arm) => comparable(trials, arms).filter((trial) => trial.arm === arm);
  const predicting = suite.isSweBench ? arms.map((arm) => writePredictions(results, suite.tasks, arm, name)) : [];
  const report: EvalReport = secrets.redactAll({
    ...subject,
    scores: Object.fromEntries(arms.map((arm) => [arm, scoreOf(trialsOf(arm), isScored)])),
    ...{ trials, missing, folder: results.dir },
    predictions: await Promise.all(predicting),
  });
  await results.write("report.json", `${JSON.stringify(report, null, 2)}\n`);

  log.close();
  if (options.json) printJson(report, secrets);
  else printText(evalText(report), secrets);
  return missing.length === 0 ? EXIT.succeeded : EXIT.unfinished;
}
