import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { ReadIssue } from "../lib/admin/eval/history/request.js";
import { tasksFromHistory, type HistorySummary } from "../lib/admin/eval/history/tasks.js";
import { makeFolder } from "../lib/admin/eval/results.js";
import { readInstances } from "../lib/admin/eval/swe-bench.js";
import { readTaskFolder } from "../lib/admin/eval/task-folder.js";
import { jsonDigest, type EvalTask } from "../lib/admin/eval/task.js";
import type { EvalContext } from "../lib/admin/eval/trial.js";
import { Failure, messageOf, nullOn } from "../lib/base/failure.js";
import { clip } from "../lib/base/text.js";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import { Git } from "../lib/git/git.js";
import { processFolder } from "../lib/runtime/process-folder.js";
import { pinsFor } from "../lib/runtime/settings.js";
import { findCheckout } from "../lib/runtime/terminal/checkout.js";
import { localHost } from "../lib/runtime/terminal/hosts.js";
import { terminalAt, type CliProcess } from "../lib/runtime/terminal/terminal.js";
import { Sources } from "./sources.js";

export interface SuiteOptions {
  out?: string;
  jobs: number;
  repos: string;
  testCommand?: string;
}

const DEFAULT_OUT = "harness-eval";

/** Where an evaluation's tasks come from. */
export interface Suite {
  kind: "folder" | "swe-bench" | "history";
  config: Config;
  /** The folder that holds each set of results. */
  out: string;
  /** Tells this suite's results from those of another, whose tasks may have the same names. */
  origin: string;
  /** The paths that hold hidden tests, fixes or later history. */
  answers: string[];
  tasks(deadline: number): Promise<{ tasks: EvalTask[]; summary?: HistorySummary }>;
}

export function choose(tasks: EvalTask[], patterns: string[] = []): EvalTask[] {
  const matches = (id: string, pattern: string) => pattern !== "" && picomatch.isMatch(id, pattern);
  const unmatched = patterns.find((pattern) => !tasks.some(({ id }) => matches(id, pattern)));
  if (unmatched !== undefined) {
    const names = clip(tasks.map(({ id }) => id).join(", "), 1000);
    throw new Failure("config", `No task is named "${unmatched}". Name one of: ${names}.`);
  }
  return tasks.filter(({ id }) => patterns.length === 0 || patterns.some((pattern) => matches(id, pattern)));
}

/** Each trial runs as `harness run --config` would. The sandbox hides the `answers` from the agents. */
export function contextOf(cli: CliProcess, config: Config, answers: string[]): EvalContext {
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

export async function openFiles(cli: CliProcess, given: string | undefined, options: SuiteOptions): Promise<Suite> {
  const { log, signal, configFile } = cli;
  const { config, notices } = parseConfig(configFile?.bytes ?? null, configFile?.name ?? CONFIG_PATH);
  for (const notice of notices) log.info(notice);
  const path = resolve(given ?? join(cli.packageRoot, "evals"));
  const stats = await stat(path).catch((error: unknown) => {
    throw new Failure(
      "config",
      `Could not read ${path}. Name a folder of tasks or a JSONL file. (${messageOf(error)})`,
    );
  });
  const out = resolve(options.out ?? DEFAULT_OUT);
  const { testCommand } = options;
  const warn = (text: string) => log.warn(text);
  if (!stats.isDirectory()) {
    const mirror = existsSync(options.repos) ? resolve(options.repos) : null;
    const tasks = await readInstances(path, { repos: mirror ?? options.repos, testCommand, signal, warn });
    const answers = mirror === null ? [path] : [path, mirror];
    return {
      kind: "swe-bench",
      config,
      out,
      origin: testCommand ?? "",
      answers,
      tasks: () => Promise.resolve({ tasks }),
    };
  }
  if (testCommand !== undefined) {
    throw new Failure(
      "config",
      "--test-command is for a SWE-bench file. A folder's tasks each set `test` in task.yml.",
    );
  }
  const tasks = await readTaskFolder(path, warn);
  const origin = given === undefined ? "" : relative(out, existsSync(join(path, "task.yml")) ? dirname(path) : path);
  return { kind: "folder", config, out, origin, answers: [path], tasks: () => Promise.resolve({ tasks }) };
}

/** Once the tracker has failed, it is not asked again. */
function issueReader(sources: Sources): ReadIssue {
  const { tracker } = sources.settings.config;
  const anyState: Config["tracker"] = { ...tracker, github: { ...tracker.github, active_states: ["open", "closed"] } };
  let hasFailed = false;
  return async (number) => {
    try {
      const host = hasFailed ? null : await sources.github();
      return (await host?.tracker.named(String(number), anyState).catch(nullOn("config"))) ?? null;
    } catch (error) {
      hasFailed = true;
      sources.local.log.warn(`Commit messages stand in for the issues that they name. ${messageOf(error)}`);
      return null;
    }
  };
}

/** The checkout's own history, with its own config. By default all is kept in the git directory, not among its files. */
export async function openHistory(cli: CliProcess, wanted: number, options: SuiteOptions): Promise<Suite> {
  const { log, signal } = cli;
  const checkout = await findCheckout(process.cwd());
  const sources = await Sources.open(terminalAt(checkout, cli));
  const { config } = sources.settings;
  const { base_commit: tip } = await pinsFor(sources.local.repo, sources.settings);
  const out = resolve(options.out ?? join(checkout.commonDir, "harness", "eval"));
  const { setup, ci, prepare, sandbox } = config;
  const dir = join(out, `commits-${jsonDigest([setup, ci, prepare, sandbox]).slice(0, 8)}`);
  const answers = [checkout.dir, checkout.commonDir, dir];
  if (sandbox.mode === "none" || sandbox.network)
    log.warn(
      "With no sandbox, or with sandbox.network, an agent can reach later versions, so the rate may be too high.",
    );
  async function tasks(deadline: number) {
    await makeFolder(dir);
    log.info(`Building tasks from the history, with no model. They are kept in ${dir}`);
    const search = { git: checkout.git, tip, wanted, dir, deadline, log, signal };
    const readIssue = issueReader(sources);
    return tasksFromHistory(contextOf(cli, config, answers), { ...search, jobs: options.jobs, readIssue });
  }
  return { kind: "history", config, out, origin: relative(out, checkout.commonDir), answers, tasks };
}
