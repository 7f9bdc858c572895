import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Git } from "../../git/git.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../../run/names.js";
import type { GitHub } from "../../trackers/github/github.js";
import {
  callersIn,
  isWorkflowFile,
  oneFileCost,
  ownerlessAmong,
  parseWorkflow,
  runsSweep,
  WORKFLOWS_DIR,
  type Caller,
} from "./callers.js";
import { failed, orPassed, warning, type ProbeResult } from "./diagnosis.js";

const REQUIRED_PERMISSIONS = ["contents: write", "issues: write", "pull-requests: write", "actions: write"];
/** Optional permissions and triggers, each with what is lost without it. */
const OPTIONAL_PERMISSIONS = {
  "statuses: write": "the pull request gets no commit status",
  "checks: read": "its failed checks are not followed up, and a job's time limit counts as a cancel",
};
const OPTIONAL_EVENTS = {
  issues: "a label starts nothing until a sweep",
  issue_comment: "`/harness` commands are not heard",
  pull_request_review: "a review that requests changes starts no fix",
};

export async function workflowsAt(git: Git, commit: string): Promise<Map<string, string>> {
  const paths = (await git.listFiles(commit)).filter(isWorkflowFile);
  const read = async (path: string) => [path, (await git.readFile(commit, path))?.toString() ?? ""] as const;
  return new Map(await Promise.all(paths.map(read)));
}

/** A job's token has exactly what its workflow grants, and GitHub offers no way to ask the token itself. */
function permissionFaults({ path, permissions }: Caller): (ProbeResult | false)[] {
  const all = [...REQUIRED_PERMISSIONS, ...Object.keys(OPTIONAL_PERMISSIONS)].join(", ");
  if (permissions === null) {
    return [
      warning(`${path} leaves its permissions to a default that may only read.`, `Add \`permissions: { ${all} }\`.`),
    ];
  }
  const lacks = (permission: string) => {
    const [scope = "", level] = permission.split(": ");
    const granted = typeof permissions === "string" ? permissions.replace(/-all$/, "") : permissions[scope];
    return granted !== level && granted !== "write";
  };
  const missing = REQUIRED_PERMISSIONS.filter(lacks).join(", ");
  const fix = "Add that to its `permissions`.";
  return [
    missing !== "" && failed(`${path} does not grant \`${missing}\`.`, fix),
    ...Object.entries(OPTIONAL_PERMISSIONS).map(
      ([name, loss]) => lacks(name) && warning(`${path} does not grant \`${name}\`, so ${loss}.`, fix),
    ),
  ];
}

function callerFaults(caller: Caller, labels: string[]): (ProbeResult | false)[] {
  const { path, on, condition } = caller;
  const isNamed = (label: string) =>
    ["'", '"'].some((quote) =>
      condition.toLowerCase().includes(quote + label.toLowerCase().replaceAll("'", "''") + quote),
    );
  // A condition that takes the label from a variable cannot be judged here.
  const unnamed =
    /label\.name/.test(condition) && !/\bvars\./.test(condition) ? labels.filter((label) => !isNamed(label)) : [];
  const asInExample = "Copy it, and the job's `if`, from examples/harness.yml in Harness's repository.";
  return [
    !Object.hasOwn(on.workflow_dispatch?.inputs ?? {}, "issue") &&
      failed(`${path} has no \`workflow_dispatch\` with the input \`issue\`, which retries need.`, asInExample),
    unnamed.length > 0 &&
      failed(
        `The \`if\` in ${path} does not name the label ${unnamed.join(", ")}.`,
        "Make it agree with `tracker.github.labels`.",
      ),
    ...permissionFaults(caller),
    ...Object.entries(OPTIONAL_EVENTS).map(
      ([event, loss]) => !(event in on) && warning(`${path} has no \`${event}\` trigger, so ${loss}.`, asInExample),
    ),
  ];
}

function scheduleFaults(workflows: Map<string, string>, callers: Caller[]): (ProbeResult | false)[] {
  const sweeps = [...workflows].filter(([, text]) => runsSweep(text));
  if (sweeps.length === 0)
    return [warning("No schedule runs the sweep, so a stalled run stays so.", "Run `harness init`.")];
  if (sweeps.every(([path]) => posix.basename(path) === HOURLY_WORKFLOW))
    return [warning(`${DAILY_WORKFLOW} is missing, so the hourly sweep never rests.`, "Run `harness init`.")];
  const names = callers.map(({ path }) => posix.basename(path));
  return sweeps.map(([path, text]) => {
    if (callers.some((caller) => caller.path === path))
      return warning(oneFileCost(path), "Run `harness init --upgrade`.");
    const named = /^\s*(?:with: \{ *)?workflow: ["']?([\w. -]+\.ya?ml)/m.exec(text)?.[1] ?? "";
    const fix = `Set its sweep's \`workflow\` input to ${names[0]}.`;
    return !names.includes(named) && warning(`${path} cannot start the runs that it picks up.`, fix);
  });
}

/** GitHub switches off a workflow with a schedule after 60 quiet days in a public repository, and a person can too. */
export async function checkSwitchedOn(
  github: Pick<GitHub, "workflowState">,
  callers: Caller[],
): Promise<ProbeResult[]> {
  const faults = [...callers.map(({ path }) => posix.basename(path)), DAILY_WORKFLOW].map(async (name) => {
    const state = await github.workflowState(name);
    if (!state?.startsWith("disabled")) return [];
    const fault = `${name} is switched off${state === "disabled_inactivity" ? " after 60 quiet days" : ""}`;
    const fix = `Run \`gh workflow enable ${shellWord(name)}\`.`;
    return name === DAILY_WORKFLOW
      ? [warning(`${fault}, so a missed label is not picked up.`, fix)]
      : [failed(`${fault}, so labels start nothing.`, fix)];
  });
  return (await Promise.all(faults)).flat();
}

function noCaller(workflows: Map<string, string>): ProbeResult {
  for (const [path, text] of workflows) {
    const fault = /harness/i.test(path + text) && parseWorkflow(text);
    if (typeof fault === "string") return failed(`${path} is not a valid workflow: ${fault}.`, "Mend it, and push it.");
  }
  const fix = "Run `harness init`, then commit and push.";
  return failed(`No workflow in ${WORKFLOWS_DIR} on the default branch calls Harness.`, fix);
}

/** Takes the default branch's workflows and, in a terminal, those of the checkout. */
export function checkWorkflow(
  committed: Map<string, string>,
  local: Map<string, string> | undefined,
  labels: string[],
): ProbeResult[] {
  const isLive = callersIn(committed).length > 0;
  const workflows = isLive ? committed : (local ?? committed);
  const callers = callersIn(workflows);
  if (callers.length === 0) return [noCaller(new Map([...committed, ...workflows]))];
  // Checked only in a terminal: if the doctor runs in a job, that job has already found its copy of Harness.
  const ownerless = local ? ownerlessAmong(workflows) : [];
  const paths = callers.map(({ path }) => path).join(" and ");
  return orPassed(
    [
      !isLive && failed(`${paths} is not on the default branch yet.`, "Commit it and push it."),
      ownerless.length > 0 &&
        failed(
          `${ownerless.join(" and ")} still ${ownerless.length > 1 ? "say" : "says"} OWNER.`,
          "Put the account that hosts Harness there.",
        ),
      callers.length > 1 && warning(`${paths} each call Harness.`, "Keep one, unless they answer different events."),
      ...callers.flatMap((caller) => callerFaults(caller, labels)),
      ...scheduleFaults(workflows, callers),
    ],
    `${paths} has the triggers, and grants the job's token all that it needs.`,
  );
}
