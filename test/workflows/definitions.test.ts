import { describe, expect, it } from "vitest";
import { lacks } from "../support/programs.js";
import { definitions } from "../support/shipped.js";
import { actionlintErrors, missingBundles, parserErrors, undeclaredNames, ungrantedPermissions } from "./checks.js";

const REUSABLE = ".github/workflows/harness.yml";
const CALLER = "examples/harness.yml";
const ONE_JOB = "examples/harness-one-job.yml";
const COMPOSED = "examples/harness-composed.yml";

/** A check passes on what is shipped, and names each of the given mistakes in a copy that has it. */
function holds(check, mistakes) {
  it("accepts the shipped files", async () => {
    expect(await check(definitions())).toEqual([]);
  });

  it.each(mistakes)("refuses %s with %j as %j", async (path, right, wrong, complaint) => {
    const files = definitions();
    expect(files[path]).toContain(right);
    files[path] = files[path].replace(right, wrong);

    expect((await check(files)).join("\n")).toContain(complaint);
  });
}

describe("GitHub's workflow parser", () => {
  holds(parserErrors, [
    [REUSABLE, "max-parallel:", "max-paralel:", "max-paralel"],
    [REUSABLE, "needs: plan", "needs: planning", "planning"],
    [REUSABLE, "if: cancelled()", "if: matrix.round > 3", "matrix"],
    [CALLER, "GLM_API_KEY:", "GLM_KEY:", "GLM_KEY"],
    [CALLER, "workflows/harness.yml@", "workflows/main.yml@", "Unable to find reusable workflow"],
    ["action.yml", "outputs:", "output:", "'output'"],
  ]);
});

describe.skipIf(lacks("the workflows in actionlint", "actionlint"))("actionlint", () => {
  holds(actionlintErrors, [
    [REUSABLE, "needs.plan.outputs.active", "needs.plan.outputs.busy", '"busy" is not defined'],
    [ONE_JOB, "unlabeled", "unlabelled", "unlabelled"],
  ]);
});

describe("the check that each action's bundle exists", () => {
  holds(missingBundles, [["actions/plan/action.yml", "../../dist", "dist", "actions/plan/dist/plan/index.js"]]);
});

describe("the check that actions declare the inputs and outputs that workflows use", () => {
  holds(undeclaredNames, [
    [REUSABLE, "publish-token:", "token:", "actions/doctor/action.yml has no input token"],
    [REUSABLE, "steps.fix.outputs.settled", "steps.fix.outputs.done", "actions/execute/action.yml has no output done"],
    [REUSABLE, "$/actions/plan", "$/actions/planner", "actions/planner/action.yml does not exist"],
    [COMPOSED, "outcome: $", "result: $", "actions/reconcile/action.yml has no input result"],
    [ONE_JOB, "env:", "with:", "action.yml has no input GLM_API_KEY"],
  ]);
});

describe("the check that callers grant what the called jobs ask for", () => {
  holds(ungrantedPermissions, [
    [CALLER, "actions: write", "actions: read", `${CALLER}: harness lacks actions: write`],
    [ONE_JOB, " pull-requests: write,", "", `${ONE_JOB}: harness lacks pull-requests: write`],
    [REUSABLE, "pull-requests: write", "packages: write", `${CALLER}: harness lacks packages: write`],
  ]);

  it("accepts a caller that grants neither statuses nor checks", () => {
    const files = definitions();
    const older = files[CALLER].replace(", statuses: write, checks: read", "");

    expect(older).not.toMatch(/statuses|checks/);
    expect(ungrantedPermissions({ ...files, [CALLER]: older })).toEqual([]);
  });
});
