import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { shellWord, someOf } from "../../base/text.js";
import type { Git } from "../../git/git.js";
import type { EvalTrial } from "./score.js";
import { changesOfPatch, jsonDigest, readText, TASK_ID, TASK_ID_RULE, type EvalTask, type Overlay } from "./task.js";

const LONGEST_TITLE = 200;
/** The test command goes in a script, because an instance's test names can exceed the size limit of one argument. */
const SCRIPT = ".hidden-tests.sh";

function fromJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** The published data sets hold these lists as JSON inside a string. */
const testNames = z.preprocess(fromJson, z.array(z.string()).nullish());

const instanceSchema = z.object({
  instance_id: z.string().regex(TASK_ID, TASK_ID_RULE),
  repo: z.string().regex(/^\w[\w.-]*\/\.?\w[\w.-]*$/, "must be written as owner/name"),
  base_commit: z.string().regex(/^[0-9a-f]{40}$/, "must be a commit's full id"),
  problem_statement: z.string().trim().min(1),
  patch: z.string().nullish(),
  test_patch: z.string().nullish(),
  FAIL_TO_PASS: testNames,
  PASS_TO_PASS: testNames,
});

type Instance = z.infer<typeof instanceSchema>;

interface InstanceOptions {
  /** A URL or a folder, under which each repository is `owner/name`. */
  repos: string;
  /** The command that is given the names of an instance's tests. Without it nothing is scored. */
  testCommand: string | undefined;
  signal: AbortSignal;
  warn: (text: string) => void;
}

async function fetchTree(git: Git, { repo, base_commit }: Instance, { repos, signal }: InstanceOptions) {
  const url = `${repos.replace(/\/$/, "")}/${repo}`;
  const args = ["fetch", "--quiet", "--no-tags", "--depth=1", "--", url, base_commit];
  const { code, stderr } = await git.attempt(args, { signal });
  if (code === 0) return git.treeOf(base_commit);
  throw new Failure("network", `Could not fetch ${base_commit} of ${repo}. Check --repos. (${stderr.trim()})`);
}

function overlayOf(patch: string): Overlay {
  return (git, base) => changesOfPatch(git, base, patch.endsWith("\n") ? patch : `${patch}\n`);
}

const UNITTEST_NAME = /^(\w+) \(([\w.]+?)(?:\.\1)?\)$/;

/**
 * The published names were read from logs, and a test runner does not accept them all. Pytest's end at the first space
 * in their parameters. Django's are as unittest prints them, which for some tests is only a docstring.
 */
export function runnableNames(failing: string[], passing: string[]): string[] {
  const isUnittest = [...failing, ...passing].some((name) => UNITTEST_NAME.test(name));
  const runnable = (name: string) => {
    if (!isUnittest)
      return [name.split("[").length === name.split("]").length ? name : name.replace(/(::[^[]+)\[.*/s, "$1")];
    return UNITTEST_NAME.test(name) ? [name.replace(UNITTEST_NAME, "$2.$1")] : [];
  };
  return failing.flatMap(runnable).length === 0 ? [] : [...new Set([...failing, ...passing].flatMap(runnable))];
}

function hiddenTestsOf(instance: Instance, testCommand: string): EvalTask["hidden"] {
  const { test_patch, FAIL_TO_PASS, PASS_TO_PASS } = instance;
  const names = runnableNames(FAIL_TO_PASS ?? [], PASS_TO_PASS ?? []).map(shellWord);
  if (!test_patch || names.length === 0) return null;
  const files: Overlay = async (git, base) => {
    const object = await git.text(["hash-object", "-w", "--stdin"], {
      input: [testCommand.trim(), ...names].join(" "),
    });
    return [...(await overlayOf(test_patch)(git, base)), { path: SCRIPT, kind: "added", mode: "100644", object }];
  };
  return { files, command: `bash ${SCRIPT}` };
}

function taskOf(instance: Instance, options: InstanceOptions): EvalTask {
  const { instance_id: id, problem_statement, patch } = instance;
  const body = problem_statement.replace(/\r\n?/g, "\n");
  return {
    id,
    issue: { title: [...body.replace(/\n.*/s, "")].slice(0, LONGEST_TITLE).join(""), body },
    digest: jsonDigest(instance),
    commands: {},
    tree: (git) => fetchTree(git, instance, options),
    hidden: options.testCommand === undefined ? null : hiddenTestsOf(instance, options.testCommand),
    fix: patch ? overlayOf(patch) : null,
  };
}

/** Each instance with its place in the file, which holds JSON Lines, one JSON array or one object. */
function entriesOf(text: string, file: string): [place: string, value: unknown][] {
  const whole = fromJson(text);
  if (Array.isArray(whole)) return whole.map((value, index) => [`item ${index + 1}`, value]);
  if (text.trimStart().startsWith("["))
    throw new Failure("config", `${file} starts a JSON array, but is not valid JSON.`);
  const lines = text.split("\n").map((line, index): [string, string] => [`line ${index + 1}`, line]);
  const filled = lines.filter(([, line]) => line.trim() !== "");
  return typeof whole === "object" ? [[filled[0]![0], whole]] : filled;
}

/** A task for each instance of a file in SWE-bench's format. */
export async function readInstances(file: string, options: InstanceOptions): Promise<EvalTask[]> {
  if (options.testCommand?.trim() === "") throw new Failure("config", "--test-command is empty. Name a test runner.");
  const tasks = new Map<string, EvalTask>();
  for (const [place, value] of entriesOf(await readText(file), file)) {
    try {
      const task = taskOf(instanceSchema.parse(typeof value === "string" ? JSON.parse(value) : value), options);
      if (tasks.has(task.id) && tasks.get(task.id)?.digest !== task.digest)
        throw new Error(`An earlier instance, which differs, is also ${task.id}.`);
      tasks.set(task.id, task);
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw new Failure(
        "config",
        `Correct ${place} of ${file}, which must be one SWE-bench instance as a JSON object.\n${cause}`,
      );
    }
  }
  if (tasks.size === 0) throw new Failure("config", `${file} is empty. Give it one SWE-bench instance a line.`);
  if (options.testCommand === undefined) return [...tasks.values()];

  const untested = [...tasks.values()].filter(({ hidden }) => hidden === null).map(({ id }) => id);
  const lack = "test_patch and a test's name in FAIL_TO_PASS, which --test-command needs";
  if (untested.length === tasks.size) throw new Failure("config", `No instance of ${file} has both ${lack}.`);
  if (untested.length > 0) options.warn(`Left out, for not having both ${lack}: ${someOf(untested)}.`);
  return [...tasks.values()].filter(({ hidden }) => hidden !== null);
}

/** A trial that offered nothing has an empty patch, which SWE-bench's harness counts as not resolved. */
export function predictionsOf(trials: EvalTrial[], model: string): string {
  const line = ({ task, patch }: EvalTrial) =>
    JSON.stringify({ instance_id: task, model_name_or_path: model, model_patch: patch });
  return trials.map((trial) => `${line(trial)}\n`).join("");
}
