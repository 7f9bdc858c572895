import { describe, expect, it } from "vitest";
import { doctorSummary } from "../../actions/lib/admin/doctor/diagnosis.js";
import { versionFaults } from "../../actions/lib/admin/doctor/doctor.js";
import { checkRulesets } from "../../actions/lib/admin/doctor/github.js";
import { checkModels } from "../../actions/lib/admin/doctor/models.js";
import { checkSwitchedOn, checkWorkflow } from "../../actions/lib/admin/doctor/workflow.js";
import { parseSource, withSource } from "../../actions/lib/admin/init/source.js";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { connectGitHub } from "../../actions/lib/trackers/github/github.js";
import { startGitHub } from "../support/github/index.js";
import { call, configFor, scriptedModel } from "../support/script.js";
import { shipped } from "../support/shipped.js";

const PATH = ".github/workflows/bot.yaml";
const example = (name = "harness.yml") => withSource(shipped(`examples/${name}`), parseSource("acme/robot"));
const DAILY = example("harness-daily.yml").replace("workflow: harness.yml", "workflow: bot.yaml");
const workflow = (text, daily = DAILY) =>
  checkWorkflow(new Map(Object.entries({ [PATH]: text, ".github/workflows/harness-daily.yml": daily })), new Map(), [
    "harness-ready",
  ]);
const one = (status, detail) => [{ status, detail: expect.stringContaining(detail), fix: expect.any(String) }];

describe("the check of the workflow", () => {
  it.each(["harness.yml", "harness-one-job.yml", "harness-composed.yml"])("passes %s under any name", (name) => {
    expect(workflow(`\uFEFF${example(name).replaceAll("\n", "\r\n")}`)).toMatchObject([{ status: "passed" }]);
  });

  it.each([
    ["acme/robot", "OWNER/harness", "failed", "still says OWNER"],
    ["issues: write", "issues: read", "failed", "does not grant `issues: write`"],
    [", statuses: write", "", "warning", "gets no commit status"],
    [/permissions: .*/g, "", "warning", "may only read"],
    ["      issue:", "      number:", "failed", "the input `issue`"],
    [/ {2}pull_request_review: .*/g, "", "warning", "starts no fix"],
    ["'harness-ready'", "'ready'", "failed", "does not name the label harness-ready"],
    ["\n  issues:", "\n\tissues:", "failed", "Tabs are not allowed as indentation at line 4"],
    ["workflows/harness.yml", "workflows/other.yml", "failed", "No workflow"],
  ])("finds %s changed to %j", (right, wrong, status, detail) => {
    expect(workflow(example().replaceAll(right, wrong))).toMatchObject(one(status, detail));
  });

  it("warns of a sweep that is missing, names the wrong caller, or shares the caller's file", () => {
    const oneFile = shipped("test/fixtures/one-file-callers/harness.yml").replaceAll("OWNER", "acme");
    expect(workflow(example(), "")).toMatchObject(one("warning", "No schedule runs the sweep"));
    expect(workflow(example(), example("harness-daily.yml"))).toMatchObject(one("warning", "cannot start the runs"));
    expect(workflow(example(), DAILY.replace("acme/", "OWNER/"))).toMatchObject(one("failed", "daily.yml still says"));
    const onlyHourly = new Map(Object.entries({ [PATH]: example(), ".github/workflows/harness-hourly.yml": DAILY }));
    expect(checkWorkflow(onlyHourly, undefined, [])).toMatchObject(one("warning", "never rests"));
    expect(workflow(oneFile, "")).toMatchObject(one("warning", "also holds the schedules"));
  });

  it("reports a caller or a daily sweep that is switched off, and not the hourly one", async () => {
    const workflows = ["bot.yaml", "harness-hourly.yml", "harness-daily.yml"];
    const github = await startGitHub({ workflows, workflowStates: { "harness-hourly.yml": "disabled_manually" } });
    const check = () => checkSwitchedOn(connectGitHub({ ...github, warn() {} }), [{ path: PATH }]);
    expect(await check()).toEqual([]);

    Object.assign(github.settings.workflowStates, {
      "bot.yaml": "disabled_inactivity",
      "harness-daily.yml": "disabled_manually",
    });
    expect(await check()).toMatchObject([
      { status: "failed", detail: expect.stringContaining("60 quiet days"), fix: "Run `gh workflow enable bot.yaml`." },
      ...one("warning", "harness-daily.yml is switched off"),
    ]);
  });

  it("takes a job's own permissions over the workflow's", () => {
    const granted = (permissions) => example().replace("  harness:\n", `$&    permissions: ${permissions}\n`);
    expect(workflow(granted("write-all"))).toMatchObject([{ status: "passed" }]);
    expect(workflow(granted("read-all"))[0]).toMatchObject({ status: "failed" });
  });
});

it.each([
  ["2.9.5", ["failed"]],
  ["2.32.0", ["warning"]],
  ["2.38.0", []],
  ["3.0.0", []],
])("git %s gives %j", (version, statuses) => {
  expect(versionFaults(version).flatMap((fault) => (fault ? fault.status : []))).toEqual(statuses);
});

it("rules are judged by what Harness does to each branch, and hidden ones are not passed", async () => {
  const github = await startGitHub();
  const api = connectGitHub({ ...github, warn() {} });
  const under = (branches, ...rules) => {
    github.settings.rulesets = [{ branches, rules }];
    return checkRulesets(api);
  };

  expect(await under(["main"], "creation")).toMatchObject([{ status: "passed" }]);
  expect(await under(["harness-state"], "deletion", "non_fast_forward")).toMatchObject([{ status: "passed" }]);
  expect(await under(["**"], "deletion")).toMatchObject(
    one("failed", "ruleset 1 rejects pushes to harness/work/GH-1."),
  );
  expect(await under(["harness/*"], "required_signatures")).toMatchObject(one("warning", "may reject"));
  github.intercept = () => ({ status: 404, message: "Not Found" });
  expect(await checkRulesets(api)).toMatchObject([{ status: "unchecked" }]);
  github.intercept = () => ({ status: 403, message: "Upgrade to GitHub Pro or make this repository public." });
  expect(await checkRulesets(api)).toMatchObject([{ status: "passed" }]);
});

it("each different model is asked once, and must really call the tool", async () => {
  const replies = {
    "scripted-executor": { content: "ready" },
    "scripted-reviewer": { status: 401, body: { error: { message: "Bad key" } } },
    spare: call("echo", { other: 1 }),
  };
  const model = await scriptedModel({ doctor: (request) => replies[request.model] });
  const agents = { reviewer: { fallback: { base_url: model.url, model: "spare" } } };
  const { config } = parseConfig(Buffer.from(configFor(model, { agents })), "harness.yml");
  const host = { machine: { env: {} }, secrets: new Secrets(), signal: new AbortController().signal };

  expect(await checkModels(host, config)).toMatchObject([
    { status: "passed", detail: expect.stringContaining("(analyst, planner, learner)") },
    { status: "failed", fix: expect.stringContaining("agents.executor.model"), output: "ready" },
    { status: "failed", detail: expect.stringContaining("Bad key"), fix: expect.stringContaining("api_key_env") },
    {
      status: "failed",
      detail: expect.stringContaining("(reviewer's fallback, arbiter's fallback) answered without a usable"),
    },
  ]);
  expect(model.requests).toHaveLength(5);
});

it("a command and its output stay text in the summary", () => {
  const summary = doctorSummary([
    { check: "ci", status: "failed", detail: "`a | b` <b>", fix: "x\ny", output: "```\n# z" },
  ]);
  expect(summary).toContain("| ci | ✗ **failed** | `a \\| b` \\<b\\> | x y |");
  expect(summary).toContain("````text\n```\n# z\n````");
});
