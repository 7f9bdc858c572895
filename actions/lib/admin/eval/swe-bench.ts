import { readFile } from "node:fs/promises";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { shellWord } from "../../base/text.js";
import type { Git } from "../../git/git.js";
import type { EvalTrial } from "./score.js";
import { changesOfPatch, jsonDigest, TASK_ID, TASK_ID_RULE, type EvalTask, type Overlay } from "./task.js";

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

function hiddenTestsOf(instance: Instance, testCommand: string): EvalTask["hidden"] {
  const { test_patch, FAIL_TO_PASS, PASS_TO_PASS } = instance;
  if (!test_patch || !FAIL_TO_PASS?.length) throw new Error("--test-command needs its test_patch and FAIL_TO_PASS.");
  const names = [...FAIL_TO_PASS, ...(PASS_TO_PASS ?? [])].map(shellWord);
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

/** A task for each line of a file in SWE-bench's format. */
export async function readInstances(file: string, options: InstanceOptions): Promise<EvalTask[]> {
  if (options.testCommand?.trim() === "") throw new Failure("config", "--test-command is empty. Name a test runner.");
  const bytes = await readFile(file);
  if (bytes.includes(0)) throw new Failure("config", `${file} is not UTF-8 text. Save it as JSON Lines in UTF-8.`);
  const tasks = new Map<string, EvalTask>();
  for (const [index, line] of new TextDecoder().decode(bytes).split("\n").entries()) {
    if (line.trim() === "") continue;
    try {
      const task = taskOf(instanceSchema.parse(JSON.parse(line)), options);
      if (tasks.has(task.id)) throw new Error(`An earlier line is also ${task.id}.`);
      tasks.set(task.id, task);
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw new Failure(
        "config",
        `Correct line ${index + 1} of ${file}, which must be one SWE-bench instance as a JSON object.\n${cause}`,
      );
    }
  }
  if (tasks.size === 0) throw new Failure("config", `${file} is empty. Give it one SWE-bench instance a line.`);
  return [...tasks.values()];
}

/** The lines of a predictions file that are about none of these tasks. */
export function predictionsBesides(tasks: EvalTask[], predictions: string): string {
  const starts = new Set(tasks.map(({ id }) => `{"instance_id":"${id}"`));
  const lines = predictions.match(/[^\n]+\n/g) ?? [];
  return lines.filter((line) => !starts.has(line.slice(0, line.indexOf(",")))).join("");
}

/** A trial that offered nothing has an empty patch, which SWE-bench's harness counts as not resolved. */
export function predictionsOf(trials: EvalTrial[], model: string): string {
  const line = ({ task, patch }: EvalTrial) =>
    JSON.stringify({ instance_id: task, model_name_or_path: model, model_patch: patch });
  return trials.map((trial) => `${line(trial)}\n`).join("");
}
