import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { evaluate } from "../lib/admin/eval/evaluate.js";
import type { Flaw } from "../lib/admin/eval/judge.js";
import { Results } from "../lib/admin/eval/results.js";
import { ARMS, comparable, scoreOf, type Arm } from "../lib/admin/eval/score.js";
import { singlePass } from "../lib/admin/eval/single-pass.js";
import { predictionsBesides, predictionsOf, readInstances } from "../lib/admin/eval/swe-bench.js";
import { digestOfFolder, readTaskFolder } from "../lib/admin/eval/task-folder.js";
import { jsonDigest, type EvalTask } from "../lib/admin/eval/task.js";
import { PreparedTask, type ArmRunner, type EvalContext } from "../lib/admin/eval/trial.js";
import { Failure, messageOf } from "../lib/base/failure.js";
import { clip } from "../lib/base/text.js";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import { Git } from "../lib/git/git.js";
import { counted } from "../lib/report/wording.js";
import type { Host } from "../lib/runtime/host.js";
import { processFolder } from "../lib/runtime/process-folder.js";
import { requireModels } from "../lib/runtime/settings.js";
import { localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, terminalAt, type CliProcess } from "../lib/runtime/terminal/terminal.js";
import { evalText, type EvalReport } from "./eval-report.js";
import { aligned } from "./layout.js";
import { printJson, printText } from "./print.js";
import { runToEnd } from "./run-items.js";
import pLimit from "p-limit";
import picomatch from "picomatch";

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

const ARM_RUNNERS: Record<Arm, ArmRunner> = {
  single: singlePass,
  pipeline: (host, request, settings) => runToEnd({ host, request, settings }, { waits: true }),
};

interface Suite {
  tasks: EvalTask[];
  /** The tasks that `--task` selects. */
  chosen: EvalTask[];
  isSweBench: boolean;
  /** The paths that hold hidden tests, fixes or later history. */
  answers: string[];
}

function choose(tasks: EvalTask[], patterns: string[] = []): EvalTask[] {
  const matches = (id: string, pattern: string) => pattern !== "" && picomatch.isMatch(id, pattern);
  const unmatched = patterns.find((pattern) => !tasks.some(({ id }) => matches(id, pattern)));
  if (unmatched !== undefined) {
    const names = clip(tasks.map(({ id }) => id).join(", "), 1000);
    throw new Failure("config", `No task is named "${unmatched}". Name one of: ${names}.`);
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

/** Each trial runs as `harness run --config` would. The sandbox hides the `answers` from the agents. */
function contextOf(cli: CliProcess, config: Config, answers: string[]): EvalContext {
  return {
    config,
    scratchDir: () => processFolder(cli.root),
    hostIn(dir, own) {
      const git = new Git(join(dir, ".git"));
      const configFile = { name: "the evaluation's config", bytes: Buffer.from(JSON.stringify(own)) };
      return localHost(terminalAt({ dir, git, commonDir: git.dir }, { ...cli, configFile }, answers));
    },
  };
}

const VERIFIED = "fails before the reference fix, and passes after";
const INTERRUPTED = { problem: "Interrupted.", output: "" };

async function flawOf(context: EvalContext, task: EvalTask, signal: AbortSignal): Promise<Flaw | null> {
  if (task.fix === null) return { problem: "It has no reference fix. Add one.", output: "" };
  try {
    const flaw = await PreparedTask.with(context, task, (prepared) => prepared.flaw());
    return signal.aborted ? INTERRUPTED : flaw;
  } catch (error) {
    if (signal.aborted) return INTERRUPTED;
    if (!(error instanceof Failure)) throw error;
    const [problem = "", ...output] = error.message.split("\n");
    return { problem, output: output.join("\n") };
  }
}

async function verifyTasks(cli: CliProcess, context: EvalContext, chosen: EvalTask[], options: EvalOptions) {
  const { log, secrets, signal } = cli;
  if (chosen.some(({ hidden }) => hidden === null)) {
    throw new Failure("config", "--verify runs the tests, so a SWE-bench file needs --test-command.");
  }
  const tasks = await pLimit(options.jobs).map(chosen, async (task, index) => {
    if (signal.aborted) return { task: task.id, verified: false, problem: INTERRUPTED.problem };
    log.info(`[${index + 1}/${chosen.length}] ${task.id}`);
    const flaw = await flawOf(context, task, signal);
    if (flaw?.output) log.detail(`${task.id}: ${flaw.problem}`, flaw.output);
    return { task: task.id, verified: flaw === null, problem: flaw?.problem ?? null };
  });

  log.close();
  const verified = tasks.filter((task) => task.verified).length;
  const rows = tasks.map(({ task, problem }) => [task, problem ?? VERIFIED]);
  if (options.json) printJson({ tasks }, secrets);
  else printText(`${aligned(rows, Infinity)}\n\n${verified} of ${counted(tasks.length, "task")} verified.`, secrets);
  return verified === tasks.length ? EXIT.succeeded : EXIT.unfinished;
}

/** Describes the set-up being measured. Set-ups whose results are not comparable get different names. */
async function describeSetup(host: Host, config: Config, { testCommand }: EvalOptions) {
  const manifest: unknown = JSON.parse(await readFile(join(host.machine.packageRoot, "package.json"), "utf8"));
  const { version } = z.object({ version: z.string() }).parse(manifest);
  const { endpoints, notices } = requireModels(host, config);
  for (const notice of notices) host.log.info(notice);
  const { analyst, planner, executor, reviewer } = endpoints;
  const used = [...(config.agents.analyst.enabled ? [analyst] : []), planner, executor, reviewer];
  const prompts = await digestOfFolder(join(host.machine.packageRoot, "agents"));
  // The daily limit only decides how many trials start, so raising it must not discard results that were paid for.
  const settings = { ...config, budget: { ...config.budget, max_usd_per_day: null } };
  const servers = used.map(({ model, baseUrl }) => [model, baseUrl]);
  const digest = jsonDigest([version, prompts, settings, servers, testCommand]);
  return {
    version,
    models: Object.fromEntries(used.map(({ role, model }) => [role, model])),
    name: `${executor.model.replace(/\W+/g, "-").replace(/^-/, "").slice(-60)}-${digest.slice(0, 8)}`,
  };
}

/** Covers every stored result, so that a data set can be run a few instances, or one file, at a time. */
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
  const context = contextOf(cli, config, suite.answers);
  // A missing sandbox or key is found before anything is written.
  const host = context.hostIn(cli.root, config);
  await host.machine.sandbox(config);
  if (options.verify) return verifyTasks(cli, context, suite.chosen, options);

  const { name, ...setup } = await describeSetup(host, config, options);
  const results = await Results.open(resolve(options.out, name));
  log.info(`Results are kept in ${results.dir}`);
  const arms = options.arm ? [options.arm] : ARMS;
  const hidingResults = contextOf(cli, config, [...suite.answers, results.dir]);
  const plan = { tasks: suite.chosen, arms, runners: ARM_RUNNERS, jobs: options.jobs, deadline };
  const { trials, missing } = await evaluate(hidingResults, { ...plan, results, log, signal });

  const isScored = suite.tasks.every(({ hidden }) => hidden !== null);
  const trialsOf = (arm: Arm) => comparable(trials, arms).filter((trial) => trial.arm === arm);
  const predicting = suite.isSweBench ? arms.map((arm) => writePredictions(results, suite.tasks, arm, name)) : [];
  const report: EvalReport = secrets.redactAll({
    ...setup,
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
