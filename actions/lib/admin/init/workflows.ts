import { readFile, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { stringify } from "yaml";
import { Failure } from "../../base/failure.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../../run/names.js";
import { callersIn, oneFileCost, runsSweep, WORKFLOWS_DIR, workflowsIn, type Caller } from "../doctor/callers.js";
import { PLACEHOLDER, withSource, type ActionSource } from "./source.js";
import { step } from "./step.js";
import { splitCaller } from "./upgrade.js";
import { writeUnlessPresent, type Written } from "./write.js";

export interface WorkflowRequest {
  packageRoot: string;
  checkout: { dir: string };
  source: ActionSource;
  oneJob: boolean;
  upgrade?: boolean;
}

const WORKFLOW_PATH = `${WORKFLOWS_DIR}/harness.yml`;
const SWEEP_PATHS = [HOURLY_WORKFLOW, DAILY_WORKFLOW].map((name) => `${WORKFLOWS_DIR}/${name}`);

const readExample = (packageRoot: string, path: string) =>
  readFile(join(packageRoot, "examples", posix.basename(path)), "utf8");

/** The caller is rewritten last, so that its schedules are never lost. */
async function upgradeCaller({ packageRoot, checkout: { dir } }: WorkflowRequest, caller: Caller): Promise<Written[]> {
  const [hourly = "", daily = ""] = await Promise.all(SWEEP_PATHS.map((path) => readExample(packageRoot, path)));
  const files = splitCaller(caller, { hourly, daily });
  const sweeps: Written[] = [];
  for (const path of SWEEP_PATHS) sweeps.push(await writeUnlessPresent(dir, path, files.get(path)!, []));
  await writeFile(join(dir, caller.path), files.get(caller.path)!);
  return sweeps;
}

async function writeSweeps({ packageRoot, checkout }: WorkflowRequest, source: ActionSource, callerPath: string) {
  const sweeps: Written[] = [];
  const named = stringify({ workflow: posix.basename(callerPath) });
  for (const path of SWEEP_PATHS) {
    const text = withSource(await readExample(packageRoot, path), source).replace(
      "workflow: harness.yml\n",
      () => named,
    );
    sweeps.push(await writeUnlessPresent(checkout.dir, path, text, []));
  }
  return sweeps;
}

/** Where an existing caller takes Harness from, so that the sweeps run the same copy. */
function sourceOf({ text }: Caller): ActionSource | undefined {
  const called =
    /uses: ["']?([\w-]+\/[\w.-]+?)(?:\/\.github\/workflows\/harness\.yml|\/actions\/plan|(?<=\/harness))@([^\s"']+)/i;
  const [, repo, ref] = called.exec(text) ?? [];
  return repo && ref ? { repo, ref } : undefined;
}

/** No caller is written if any workflow already calls Harness, because a second would start every run twice. */
export async function writeWorkflows(request: WorkflowRequest) {
  const { packageRoot, checkout, oneJob } = request;
  const { dir } = checkout;
  const workflows = await workflowsIn(dir);
  const callers = callersIn(workflows);
  const source = (request.source === PLACEHOLDER && callers[0] && sourceOf(callers[0])) || request.source;
  const oneFile = callers.find(({ text }) => runsSweep(text));

  const example = withSource(await readExample(packageRoot, oneJob ? "harness-one-job.yml" : "harness.yml"), source);
  const others = callers.map(({ path }) => path);
  let workflow = await writeUnlessPresent(dir, WORKFLOW_PATH, example, others);
  const calls_harness = workflow.written || callers.length > 0;
  let sweeps: Written[] = [];
  if (oneFile && request.upgrade) {
    const taken = SWEEP_PATHS.find((path) => workflows.has(path) && !runsSweep(workflows.get(path)!));
    if (taken) throw new Failure("config", `${taken} does not run the sweep. Rename it, and upgrade again.`);
    sweeps = await upgradeCaller(request, oneFile);
    workflow = { path: oneFile.path, written: true };
  } else if (calls_harness && ![...workflows].some(([path, text]) => !SWEEP_PATHS.includes(path) && runsSweep(text)))
    sweeps = await writeSweeps(request, source, workflow.path);

  const advice = [
    callers.length > 0 &&
      (oneJob || request.source !== PLACEHOLDER) &&
      step(
        `--from and --one-job do not change ${workflow.path}. To replace it, delete it and run \`harness init\` again.`,
      ),
    oneFile !== undefined &&
      !request.upgrade &&
      step(`${oneFileCost(oneFile.path)} Move them:`, "harness init --upgrade"),
  ];
  return { workflow: { ...workflow, calls_harness }, sweeps, source, advice };
}
