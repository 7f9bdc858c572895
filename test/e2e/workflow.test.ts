import { describe, expect, it } from "vitest";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { sharedBytes, sharedUpToLens } from "../support/prefix.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { fail, pass, report, write } from "../support/script.js";

const JOB_USER = "github-actions[bot]";
/** The first test has the sandbox. The others are about what happens between the jobs. */
const UNCONFINED = { sandbox: { mode: "none" } };
const QUICK = { ...ONE_ROUND, ...UNCONFINED };
const names = (run) => run.jobs.map(({ name }) => name);
const rounds = (state) => state.review_history.map(({ iteration, verdict }) => `${iteration} ${verdict}`);

describe.skipIf(lacks("the reusable workflow", "bwrap"))("the reusable workflow", () => {
  it("takes a labelled issue to one pull request in six jobs, with one comment edited in place", async () => {
    const project = await hostedProject({ branch: "trunk", config: { setup: { command: "true" } } });
    const { github } = project;
    const base = git(github.gitDir, "rev-parse", "trunk");
    const run = await project.label();

    expect(run.conclusion, run.log).toBe("success");
    expect(names(run)).toEqual(["plan", "execute", "review (1)", "review (2)", "review (3)", "reconcile"]);
    expect(project.actions.runs).toEqual([run]);

    expect(github.pulls()).toMatchObject([{ head: { ref: "harness/GH-1" }, base: { ref: "trunk" } }]);
    const [{ html_url: url, body }] = github.pulls();
    expect(body).toContain("Closes #1");
    expect(project.file("harness/GH-1", "greet.sh")).toBe("echo hello");
    expect(project.branches()).toEqual(["harness-state", "harness/GH-1", "trunk"]);
    expect(git(github.gitDir, "rev-parse", "trunk")).toBe(base);
    expect(project.state()).toMatchObject({ status: "succeeded", pr_url: url, review_count: 3, lease: null });
    expect(run.outputs).toEqual({ status: "succeeded", "pr-url": url });

    expect(github.count("issues/create-comment")).toBe(1);
    expect(github.count("issues/update-comment")).toBeGreaterThan(1);
    expect(project.comment()).toContain(url);
    for (const job of run.jobs) expect(job.summary, job.name).toContain("Spell the greeting right");
    expect(run.job("reconcile").summary).toMatch(/It prints hello.*fails.*passes/);

    // A repository gets 1,000 requests an hour, and GitHub advises against more than 6 pushes a minute.
    expect(github.count() - github.count("git/push")).toBeLessThanOrEqual(22);
    expect(github.count("git/push")).toBeLessThanOrEqual(12);
    expect(run.jobs.filter(({ log }) => log.includes("Setting up: ")).map(({ id }) => id)).toEqual(["plan", "execute"]);
    expect(sharedUpToLens(project.model.conversations("reviewer"))).toBe(1);
    const [asked, answered] = project.model.requests.filter(({ role }) => role === "executor");
    expect(sharedBytes(asked, answered)).toBe(Buffer.byteLength(asked.wire) - "]}".length);
  });

  it("numbers rounds from state when legs start out of order, and starts the extra legs after a late FAIL", async () => {
    const project = await hostedProject({
      seed: 2,
      config: UNCONFINED,
      script: { reviewer: [[pass()], [pass()], [fail()]] },
    });
    const run = await project.label();

    const legs = names(run).filter((name) => name.startsWith("review"));
    expect(legs).not.toEqual(legs.toSorted());
    expect(rounds(project.state()), run.log).toEqual(["1 PASS", "2 PASS", "3 FAIL", "4 PASS"]);
    const extra = run.jobs.filter(({ id }) => id === "extra-review");
    expect(extra.map(({ log }) => log.includes("There is nothing to review."))).toEqual([false, true]);
    expect(project.file("harness/GH-1", "greet.sh")).toBe("echo hello\n# Greets.");
    expect(project.actions.runs).toHaveLength(1);
  });

  it("opens no pull request for an executor who claims success over a failing check", async () => {
    const project = await hostedProject({
      config: { ...UNCONFINED, agents: { executor: { max_retries: 0 } } },
      script: { executor: () => [write("greet.sh", "echo hallo\n"), report("success")] },
    });
    const run = await project.label();

    expect(run.conclusion, run.log).toBe("failure");
    expect(project.state().status).toBe("failed");
    expect(project.github.pulls()).toEqual([]);
    expect(project.branches()).not.toContain("harness/GH-1");
    expect(project.model.conversations("reviewer")).toEqual([]);
    expect(project.comment()).toContain("Harness: failed");
  });

  it("needs only one model key, and says which role it stands in for", async () => {
    const project = await hostedProject({
      files: { ".github/harness.yml": JSON.stringify(QUICK) },
      secrets: { GLM_API_KEY: "the-only-model-key" },
      redirects: (model) => ({ "https://open.bigmodel.cn/api/paas/v4": model.url }),
    });
    const run = await project.label();

    expect(run.outputs.status, run.log).toBe("succeeded");
    for (const { model, headers } of project.model.requests) {
      expect([model.slice(0, 4), headers.authorization]).toEqual(["glm-", "Bearer the-only-model-key"]);
    }
    const summary = run.job("reconcile").summary.replaceAll("\\", "");
    expect(summary).toMatch(/DEEPSEEK_API_KEY is not set, so the reviewer uses glm-\S+ with GLM_API_KEY/);
    expect(run.log).not.toContain("the-only-model-key");
  });

  it("waits with the work kept while Actions may not open pull requests, and then finishes with no model call", async () => {
    const project = await hostedProject({ config: QUICK, settings: { actionsMayOpenPulls: false } });
    const { github, model } = project;
    const refused = await project.label();

    expect(refused.outputs.status, refused.log).toBe("waiting");
    expect(project.state()).toMatchObject({ attempt: 1, lease: null });
    expect(project.comment()).toContain("Allow GitHub Actions to create and approve pull requests");
    expect(project.comment()).toContain(`${github.repo}/compare/main...harness/work/GH-1`);
    expect(project.file("harness/work/GH-1", "greet.sh")).toBe("echo hello");
    expect(github.dispatches).toEqual([]);

    const calls = model.requests.length;
    github.settings.actionsMayOpenPulls = true;
    const resumed = await project.dispatch();

    expect(names(resumed), resumed.log).toEqual(["plan", "execute", "reconcile"]);
    expect(github.pulls()).toHaveLength(1);
    expect(project.comment()).toContain("Harness: succeeded");
    expect(model.requests).toHaveLength(calls);
  });

  const PUBLISHERS = {
    HARNESS_TOKEN: (github) => ({
      login: "publisher",
      secrets: { HARNESS_TOKEN: github.addUser("publisher", "write") },
    }),
    "an app": (github) => {
      const { id, privateKey, login } = github.installApp();
      return { login, secrets: { HARNESS_APP_ID: id, HARNESS_APP_KEY: privateKey } };
    },
  };

  it.each(Object.keys(PUBLISHERS))("uses %s to push and open the pull request, and for nothing else", async (kind) => {
    const project = await hostedProject({ config: QUICK, settings: { actionsMayOpenPulls: false } });
    const { github, actions } = project;
    const { login, secrets } = PUBLISHERS[kind](github);
    Object.assign(actions.secrets, secrets);
    const run = await project.label();

    expect(run.outputs["pr-url"], run.log).toBe(github.pulls()[0]?.html_url);
    expect(github.pulls()[0].user.login).toBe(login);
    const by = (sender) => github.requests.filter((request) => request.login === sender);
    const pushed = (sender) => by(sender).flatMap(({ refs }) => refs ?? []);
    expect(pushed(login)).toEqual(["refs/heads/harness/GH-1"]);
    expect(pushed(JOB_USER)).not.toContain("refs/heads/harness/GH-1");
    for (const { operation, token } of by(login)) {
      expect(operation).toMatch(/^(git\/push|pulls\/|apps\/)/);
      if (token) expect(run.log + project.file("harness-state", "runs/GH-1.json")).not.toContain(token);
    }
  });
});

// A person's cancel is in stopping.test.ts, and a job that wakes too late in zombie.test.ts.
describe("an interrupted workflow run", () => {
  /** The first executor never hears back from the model, and `interrupt` gets the workflow run meanwhile. */
  async function interrupted(interrupt) {
    const executor = (_, index) => {
      if (index > 0) return undefined;
      interrupt(project.actions.runs[0], project);
      return [new Promise(() => {})];
    };
    const project = await hostedProject({ config: QUICK, script: { executor } });
    return { project, run: await project.label() };
  }

  it("is stopped through the API when its issue is closed", async () => {
    const { project, run } = await interrupted((_, project) => void project.close());

    expect(project.github.cancels, run.log).toEqual([{ runId: run.id, force: false }]);
    expect(run.conclusion).toBe("cancelled");
    expect(project.state()).toMatchObject({ status: "cancelled", lease: null });
  });

  it("runs no closing job after a force-cancel", async () => {
    const { run } = await interrupted((run) => run.cancel({ force: true }));

    expect(names(run), run.log).toEqual(["plan", "execute"]);
    expect(run.conclusion).toBe("cancelled");
  });

  it("is retried in a new workflow run, however late that starts, after a job times out", async () => {
    const { project, run } = await interrupted((run, { actions }) => {
      actions.onDispatch = () => "hold";
      run.job("execute").cancel();
    });
    expect(project.state().status, run.log).toBe("queued");

    project.actions.clock.advance(3_600_000);
    project.actions.runs[1].start();
    await project.idle();

    expect(project.state()).toMatchObject({ status: "succeeded", attempt: 2 });
  });

  it("is retried once after a job is killed, even if the dispatch arrives twice", async () => {
    const { project, run } = await interrupted((run, { actions }) => {
      actions.onDispatch = () => "duplicate";
      run.job("execute").kill();
    });

    expect(names(run), run.log).toEqual(["plan", "execute", "reconcile"]);
    expect(project.actions.runs).toHaveLength(3);
    expect(project.state()).toMatchObject({ status: "succeeded", attempt: 2 });
    expect(project.model.conversations("planner")).toHaveLength(1);
    expect(project.github.pulls()).toHaveLength(1);
  });

  it("goes on when a person re-runs the failed jobs of a run that was lost", async () => {
    const { project, run } = await interrupted((run) => run.lose());
    expect(names(run)).toEqual(["plan", "execute"]);

    run.rerunFailedJobs();
    await project.idle();

    expect(names(run).slice(2), run.log).toEqual(["execute", "review (1)", "reconcile"]);
    expect(project.state().status).toBe("succeeded");
    expect(project.github.pulls()).toHaveLength(1);
  });
});
