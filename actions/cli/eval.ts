import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { z } from "zod";
import { estimateText } from "../lib/admin/eval/estimate.js";
import { evaluate } from "../lib/admin/eval/evaluate.js";
import { Results } from "../lib/admin/eval/results.js";
import { ARMS, comparable, scoreOf, type Arm, type EvalTrial } from "../lib/admin/eval/score.js";
import { singlePass } from "../lib/admin/eval/single-pass.js";
import { predictionsOf } from "../lib/admin/eval/swe-bench.js";
import { digestOfFolder } from "../lib/admin/eval/task-folder.js";
import { jsonDigest, type EvalTask } from "../lib/admin/eval/task.js";
import type { ArmRunner } from "../lib/admin/eval/trial.js";
import { Failure } from "../lib/base/failure.js";
import type { Host } from "../lib/runtime/host.js";
import { requireModels } from "../lib/runtime/settings.js";
import { EXIT, type CliProcess } from "../lib/runtime/terminal/terminal.js";
import { evalText, historyText, type EvalReport } from "./eval-report.js";
import { choose, contextOf, openFiles, openHistory, type Suite, type SuiteOptions } from "./eval-suite.js";
import { verificationText, verifyTasks } from "./eval-verify.js";
import { printJson, printText } from "./print.js";
import { runToEnd } from "./run-items.js";

export interface EvalOptions extends SuiteOptions {
  fromHistory?: number;
  task?: string[];
  arm?: Arm | "both";
  minutes?: number;
  maxUsd?: number;
  yes?: boolean;
  verify?: boolean;
  config?: string;
  json?: boolean;
}

const ARM_RUNNERS: Record<Arm, ArmRunner> = {
  single: singlePass,
  pipeline: (host, request, settings) => runToEnd({ host, request, settings }, { waits: true }),
};

/** Describes the set-up being measured. Set-ups whose results are not comparable get different names. */
async function describeSetup(host: Host, { config, kind, origin }: Suite) {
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
  const digest = jsonDigest([version, prompts, settings, servers, kind, origin]);
  return {
    version,
    endpoints: used,
    models: Object.fromEntries(used.map(({ role, model }) => [role, model])),
    name: `${executor.model.replace(/\W+/g, "-").replace(/^-/, "").slice(-60)}-${digest.slice(0, 8)}`,
  };
}

/** The arm of each trial that has no result yet. */
function armsDue(tasks: EvalTask[], arms: readonly Arm[], stored: EvalTrial[]): Arm[] {
  const done = new Set(stored.map(({ task, arm }) => `${task}/${arm}`));
  return tasks.flatMap(({ id }) => arms.filter((arm) => !done.has(`${id}/${arm}`)));
}

/** What the person agrees to spend: `usd`, or a limit of their own. Throws if they do not, or nobody can be asked. */
async function askToSpend({ log, signal }: CliProcess, usd: number): Promise<number> {
  const advice = "No model was called, and the tasks are kept. To go on, add --yes, or --max-usd with a limit.";
  if (!process.stdin.isTTY) throw new Failure("approval", advice);
  const question = "Go on? Answer y, n, or another limit in dollars.";
  log.info(question);
  const lines = createInterface({ input: process.stdin, signal });
  try {
    for await (const answer of lines) {
      if (/^no?$/i.test(answer.trim())) break;
      const agreed = /^y(es)?$/i.test(answer.trim()) ? usd : Number(answer.replace("$", ""));
      if (agreed > 0 && Number.isFinite(agreed)) return agreed;
      log.info(question);
    }
  } finally {
    lines.close();
  }
  throw new Failure("approval", advice);
}

function scoresOf(trials: EvalTrial[], arms: readonly Arm[], isScored: boolean): EvalReport["scores"] {
  const trialsOf = (arm: Arm) => comparable(trials, arms).filter((trial) => trial.arm === arm);
  return Object.fromEntries(arms.map((arm) => [arm, scoreOf(trialsOf(arm), isScored)]));
}

export async function evalTasks(cli: CliProcess, path: string | undefined, options: EvalOptions): Promise<number> {
  const { log, secrets, signal } = cli;
  const { fromHistory, jobs } = options;
  let deadline = Date.now() + (options.minutes ?? Infinity) * 60_000;
  if (fromHistory !== undefined && path !== undefined)
    throw new Failure("config", `--from-history builds its own tasks. Leave out either it or ${path}.`);
  const suite = await (fromHistory ? openHistory(cli, fromHistory, options) : openFiles(cli, path, options));
  const { config } = suite;
  const context = contextOf(cli, config, suite.answers);
  // A missing sandbox or key is found before anything is written.
  const host = context.hostIn(cli.root, config);
  await host.machine.sandbox(config);
  const setup = options.verify ? null : await describeSetup(host, suite);

  const { tasks, summary: history } = await suite.tasks(deadline);
  if (history && (tasks.length === 0 || signal.aborted)) throw new Failure("setting", historyText(history));
  if (history) log.info(historyText(history));
  const chosen = choose(tasks, options.task);
  function finish(report: unknown, text: string, isComplete: boolean): number {
    log.close();
    if (options.json) printJson(report, secrets);
    else printText(text, secrets);
    return isComplete && history?.ended !== "time" ? EXIT.succeeded : EXIT.unfinished;
  }
  if (setup === null) {
    const verified = await verifyTasks(cli, context, chosen, jobs);
    return finish(
      { tasks: verified, history },
      verificationText(verified),
      verified.every((task) => task.verified),
    );
  }

  const { name, version, models, endpoints } = setup;
  const results = await Results.open(join(suite.out, name));
  log.info(`Results are kept in ${results.dir}`);
  const { arm = history ? "pipeline" : "both" } = options;
  const arms = arm === "both" ? ARMS : [arm];
  let limit = { usd: config.budget.max_usd_per_day, setting: "budget.max_usd_per_day" };
  const earlier = await results.all(tasks);
  const due = armsDue(chosen, arms, earlier);
  if (options.maxUsd) limit = { usd: options.maxUsd, setting: "--max-usd" };
  if (due.length > 0 && Date.now() < deadline) {
    const reviews = config.agents.reviewer.min_iterations;
    const limits = `A trial stops at $${Math.min(config.budget.max_usd, limit.usd)}, and all stop at $${limit.usd} (${limit.setting}).`;
    log.info(`${estimateText({ due, trials: earlier, endpoints, reviews })} ${limits}`);
    if (history && !options.yes && !options.maxUsd) {
      const asked = Date.now();
      limit = { usd: await askToSpend(cli, limit.usd), setting: "the agreed limit" };
      deadline += Date.now() - asked;
    }
  }
  const hidingResults = contextOf(cli, config, [...suite.answers, results.dir]);
  const plan = { tasks: chosen, arms, runners: ARM_RUNNERS, jobs, deadline, limit };
  const { trials, missing } = await evaluate(hidingResults, { ...plan, results, log, signal });

  // The files cover every stored result, so that a suite can be run a few tasks, or one arm, at a time.
  const stored = await results.all(tasks);
  const storedIn = (one: Arm) => stored.filter((trial) => trial.arm === one);
  const predict = (one: Arm) =>
    results.write(`predictions-${one}.jsonl`, predictionsOf(storedIn(one), `harness-${one}-${name}`));
  const predictions = suite.kind === "swe-bench" ? await Promise.all(arms.map(predict)) : [];
  const isScored = tasks.every(({ hidden }) => hidden !== null);
  const reportOn = (some: EvalTrial[], itsArms: readonly Arm[]): EvalReport =>
    secrets.redactAll({
      ...{ version, models, scores: scoresOf(some, itsArms, isScored) },
      ...{ trials: some, missing, folder: results.dir, predictions, history },
    });
  const whole = reportOn(
    stored,
    ARMS.filter((one) => arms.includes(one) || storedIn(one).length > 0),
  );
  await results.write("report.json", `${JSON.stringify(whole, null, 2)}\n`);
  const report = reportOn(trials, arms);
  return finish(report, evalText(report), missing.length === 0);
}
