import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import picomatch from "picomatch";
import { z } from "zod";
import { evaluate, Results, type Evaluation } from "../lib/admin/eval/evaluate.js";
import type { Flaw } from "../lib/admin/eval/judge.js";
import {
  ARM_NAMES,
  ARMS,
  comparable,
  scoreOf,
  scoreRows,
  TRIAL_HEADINGS,
  trialCells,
  type Arm,
  type EvalTrial,
  type Score,
} from "../lib/admin/eval/score.js";
import { singlePass } from "../lib/admin/eval/single-pass.js";
import { predictionsBesides, predictionsOf, readInstances } from "../lib/admin/eval/swe-bench.js";
import { digestOfFolder, readTaskFolder } from "../lib/admin/eval/task-folder.js";
import { taskDigest, type EvalTask } from "../lib/admin/eval/task.js";
import { Stand, type Contender, type Venue } from "../lib/admin/eval/trial.js";
import { Failure, messageOf } from "../lib/base/failure.js";
import { clip } from "../lib/base/text.js";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import { Git } from "../lib/git/git.js";
import { oneLine } from "../lib/report/escape.js";
import { cost, counted } from "../lib/report/wording.js";
import type { Host } from "../lib/runtime/host.js";
import { ownFolder } from "../lib/runtime/own-folder.js";
import { requireModels } from "../lib/runtime/settings.js";
import { localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, terminalAt, type CliProcess } from "../lib/runtime/terminal/terminal.js";
import { runToEnd } from "./orders.js";
import { aligned, paragraphs, printJson, printText } from "./print.js";

interface Suite {
  tasks: EvalTask[];
  /** Those that `--task` names. */
  chosen: EvalTask[];
  isSweBench: boolean;
  /** The paths that hold hidden tests, fixes or later history. */
  answers: string[];
}

function choose(tasks: EvalTask[], patterns: string[] = []): EvalTask[] {
  const matches = (id: string, pattern: string) => pattern !== "" && picomatch.isMatch(id, pattern);
  const idle = patterns.find((pattern) => !tasks.some(({ id }) => matches(id, pattern)));
  if (idle !== undefined) {
    const names = clip(tasks.map(({ id }) => id).join(", "), 1000);
    throw new Failure("config", `No task is named "${idle}". Name one of: ${names}.`);
  }
  return tasks.filter(({ id }) => patterns.length === 0 || patterns.some((pattern) => matches(id, pattern)));
}

async function openSuite(cli: CliProcess, given: string | undefined, options: EvalOptions): Promise<Suite> {
  const path = resolve(given ?? join(cli.packageRoot, "evals"));
  const stats = await stat(path).catch((error: unknown) => {
    throw new Failure(
      "config",
      `Could not read ${path}. Name a folder of tasks or a JSONL file. (${messageOf(error)})`,
    );
  });
  const isSweBench = !stats.isDirectory();
  const { testCommand } = options;
  if (!isSweBench && testCommand !== undefined) {
    throw new Failure(
      "config",
      "--test-command is for a SWE-bench file. A folder's tasks each set `test` in task.yml.",
    );
  }
  const mirror = existsSync(options.repos) ? resolve(options.repos) : null;
  const tasks = isSweBench
    ? await readInstances(path, { repos: mirror ?? options.repos, testCommand, signal: cli.signal })
    : await readTaskFolder(path);
  const answers = mirror === null ? [path] : [path, mirror];
  return { tasks, chosen: choose(tasks, options.task), isSweBench, answers };
}

/** Each repository is worked on as `harness run --config` would. The sandbox covers the `answers`. */
function venueOf(cli: CliProcess, config: Config, answers: string[]): Venue {
  return {
    config,
    scratchDir: () => ownFolder(cli.root),
    hostIn(dir, own) {
      const git = new Git(join(dir, ".git"));
      const configFile = { name: "the evaluation's config", bytes: Buffer.from(JSON.stringify(own)) };
      return localHost(terminalAt({ dir, git, commonDir: git.dir }, { ...cli, configFile }, answers));
    },
  };
}

const SOUND = "fails before the reference fix, and passes after";
const INTERRUPTED = { problem: "Interrupted.", output: "" };

async function flawOf(venue: Venue, task: EvalTask, signal: AbortSignal): Promise<Flaw | null> {
  if (task.fix === null) return { problem: "It has no reference fix. Add one.", output: "" };
  try {
    const flaw = await Stand.with(venue, task, (stand) => stand.flaw());
    return signal.aborted ? INTERRUPTED : flaw;
  } catch (error) {
    if (signal.aborted) return INTERRUPTED;
    if (!(error instanceof Failure)) throw error;
    const [problem = "", ...output] = error.message.split("\n");
    return { problem, output: output.join("\n") };
  }
}

async function verifyTasks(cli: CliProcess, venue: Venue, chosen: EvalTask[], options: EvalOptions) {
  const { log, secrets, signal } = cli;
  if (chosen.some(({ hidden }) => hidden === null)) {
    throw new Failure("config", "--verify runs the tests, so a SWE-bench file needs --test-command.");
  }
  const tasks = await pLimit(options.jobs).map(chosen, async (task, index) => {
    if (signal.aborted) return { task: task.id, verified: false, problem: INTERRUPTED.problem };
    log.info(`[${index + 1}/${chosen.length}] ${task.id}`);
    const flaw = await flawOf(venue, task, signal);
    if (flaw?.output) log.detail(`${task.id}: ${flaw.problem}`, flaw.output);
    return { task: task.id, verified: flaw === null, problem: flaw?.problem ?? null };
  });

  log.close();
  const verified = tasks.filter((task) => task.verified).length;
  const rows = tasks.map(({ task, problem }) => [task, problem ?? SOUND]);
  if (options.json) printJson({ tasks }, secrets);
  else printText(`${aligned(rows, Infinity)}\n\n${verified} of ${counted(tasks.length, "task")} verified.`, secrets);
  return verified === tasks.length ? EXIT.succeeded : EXIT.unfinished;
}

interface EvalReport extends Evaluation {
  version: string;
  /** Each role's model. The single pass has the executor's. */
  models: Record<string, string>;
  /** Over the tasks that have a result in every arm. */
  scores: Partial<Record<Arm, Score>>;
  folder: string;
  predictions: string[];
}

function modelsText({ version, models, trials }: EvalReport): string {
  const names = [...new Set(Object.values(models))];
  const rolesOf = (name: string) => Object.keys(models).filter((role) => models[role] === name);
  const others = [...new Set(trials.flatMap((trial) => trial.models))].filter((name) => !names.includes(name));
  const named = names.map((name) => `${name} (${rolesOf(name).join(", ")})`).join("; ");
  return `Harness ${version} on ${named}.${others.length > 0 ? ` Also answered: ${others.join(", ")}.` : ""}`;
}

function trialsText(trials: EvalTrial[]): string {
  const rows = trials.map((trial) => [trial.task, ARM_NAMES[trial.arm], ...trialCells(trial)]);
  return aligned([["Task", "Arm", ...TRIAL_HEADINGS], ...rows], Infinity);
}

function scoresText({ scores }: EvalReport): string | null {
  const columns = ARMS.flatMap((arm): [Arm, Score][] => (scores[arm] ? [[arm, scores[arm]]] : []));
  const tasks = columns[0]?.[1].tasks ?? 0;
  if (tasks === 0) return null;
  const heading = `Totals of ${counted(tasks, "task")}${columns.length > 1 ? " with a result in both arms" : ""}:`;
  const note = "A false success is a change that was offered, and fails the hidden tests.";
  return paragraphs([heading, aligned(scoreRows(columns), Infinity), note]);
}

function missingText({ missing }: EvalReport): string {
  const lines = [...new Set(missing.map(({ reason }) => reason))].map((reason) => {
    const tasks = new Set(missing.filter((one) => one.reason === reason).map(({ task }) => task));
    return `  ${oneLine([...tasks].join(", "), 200)}: ${oneLine(reason, 400)}`;
  });
  const cost_usd = missing.reduce((sum, one) => sum + one.cost_usd, 0);
  const spent = cost_usd > 0 ? `, on which ${cost({ cost_usd, unpriced_tokens: 0 })} was spent` : "";
  const heading = `No result yet for ${counted(missing.length, "trial")}${spent}. Run the command again to go on.`;
  return [heading, ...lines].join("\n");
}

function evalText(report: EvalReport): string {
  return paragraphs([
    modelsText(report),
    report.trials.length > 0 && trialsText(report.trials),
    scoresText(report),
    report.missing.length > 0 && missingText(report),
    [`Results: ${report.folder}`, ...report.predictions.map((path) => `Predictions: ${path}`)].join("\n"),
  ]);
}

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
async function subjectOf(
  host: Pick<Host, "machine" | "log" | "secrets">,
  config: Config,
  { testCommand }: EvalOptions,
) {
  const manifest: unknown = JSON.parse(await readFile(join(host.machine.packageRoot, "package.json"), "utf8"));
  const { version } = z.object({ version: z.string() }).parse(manifest);
  const { endpoints, notices } = requireModels(host, config);
  for (const notice of notices) host.log.info(notice);
  const { analyst, planner, executor, reviewer } = endpoints;
  const used = [...(config.agents.analyst.enabled ? [analyst] : []), planner, executor, reviewer];
  const prompts = await digestOfFolder(join(host.machine.packageRoot, "agents"));
  // The daily limit decides only how many trials start, so raising it keeps those that were paid for.
  const settings = { ...config, budget: { ...config.budget, max_usd_per_day: null } };
  const digest = taskDigest([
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

export async function evalTasks(cli: CliProcess, path: string | undefined, options: EvalOptions): Promise<number> {
  const { log, secrets, signal, configFile } = cli;
  const deadline = Date.now() + (options.minutes ?? Infinity) * 60_000;
  const { config, notices } = parseConfig(configFile?.bytes ?? null, configFile?.name ?? CONFIG_PATH);
  for (const notice of notices) log.info(notice);
  const suite = await openSuite(cli, path, options);
  const venue = venueOf(cli, config, suite.answers);
  // A missing sandbox or key is found before anything is written.
  const host = venue.hostIn(cli.root, config);
  await host.machine.sandbox(config);
  if (options.verify) return verifyTasks(cli, venue, suite.chosen, options);

  const { name, ...subject } = await subjectOf(host, config, options);
  const results = await Results.open(resolve(options.out, name));
  log.info(`Results are kept in ${results.dir}`);
  const arms = options.arm ? [options.arm] : ARMS;
  const besideResults = venueOf(cli, config, [...suite.answers, results.dir]);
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
