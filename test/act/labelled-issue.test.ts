import { beforeAll, describe, expect, it } from "vitest";
import { createRunner } from "../support/act.js";
import { startGitea } from "../support/gitea.js";
import { lacks } from "../support/programs.js";
import { git, tempDir } from "../support/repository.js";
import {
  configFor,
  fail,
  GREETER,
  GREETS,
  ISSUE,
  MENDED,
  pass,
  report,
  scriptedModel,
  shell,
  write,
} from "../support/script.js";
import { shipped } from "../support/shipped.js";

const SUITE = "the shipped workflows under act, on Gitea";
const TIME_LIMIT_MS = 300_000;
const FIXED = `${MENDED}# Greets.\n`;
const SETUP = `if [ -d node_modules ]; then echo "Found $(cat node_modules/stamp)"
else mkdir node_modules && date +%s%N > node_modules/stamp && echo "Installed $(cat node_modules/stamp)"; fi
`;

let gitea;

async function project(example, config = {}) {
  const model = await scriptedModel({
    executor: [
      [shell("cat /proc/1/comm"), write("greet.sh", MENDED), report()],
      [write("greet.sh", FIXED), report()],
    ],
    reviewer: [[pass()], [fail()], [pass()]],
  });
  const caller = shipped(`examples/${example}`);
  const repository = await gitea.createRepository({
    files: {
      ...GREETER,
      ".gitignore": "node_modules/\n",
      "setup.sh": SETUP,
      ".github/harness.yml": configFor(model, config),
      ".github/workflows/harness.yml": caller,
    },
  });
  const { issue } = await repository.openIssue(ISSUE);
  return { model, repository, number: issue.number, runner: createRunner(repository, caller) };
}

async function expectOneReviewedPullRequest({ model, repository, number }) {
  const clone = tempDir();
  git(clone, "clone", "--quiet", "--bare", repository.cloneUrl, ".");
  const branch = `harness/GH-${number}`;
  const run = JSON.parse(git(clone, "show", `harness-state:runs/GH-${number}.json`));
  const [pulls, comments] = await Promise.all([repository.pulls(), repository.comments(number)]);

  expect(pulls).toMatchObject([{ state: "open", title: ISSUE.title, head: { ref: branch }, base: { ref: "main" } }]);
  const [{ body, html_url: url }] = pulls;
  expect(body).toMatch(
    /^\*\*✓ 1 of 1 check passed · CI passed · review passed after 3 rounds · proven by 1 check\*\*/m,
  );
  expect(body).toMatch(new RegExp(`${GREETS.description}.*grep -qx hello.*fails.*passes`));
  expect(body).toContain(`Closes #${number}`);

  expect(git(clone, "diff", "--name-only", "main", branch)).toBe("greet.sh");
  expect(git(clone, "show", `${branch}:greet.sh`)).toBe(FIXED.trimEnd());
  expect(git(clone, "rev-list", "--count", "main")).toBe("1");

  expect(comments).toHaveLength(1);
  expect(comments[0].body).toContain(url);

  expect(run).toMatchObject({ status: "succeeded", phase: "done", attempt: 1, lease: null, pr_url: url });
  expect(run.review_history.map(({ verdict }) => verdict)).toEqual(["PASS", "FAIL", "PASS"]);
  const firstProcess = model.requests.find(({ role, turn }) => role === "executor" && turn === 1).messages.at(-1);
  expect(firstProcess.content).toContain(".supervisor");
}

describe.skipIf(lacks(SUITE, "act", "gitea", "bwrap", "ps"))(SUITE, { timeout: TIME_LIMIT_MS }, () => {
  beforeAll(async () => {
    gitea = await startGitea();
    return gitea.stop;
  });

  it("takes a labelled issue to a pull request through the reusable workflow", async () => {
    const subject = await project("harness.yml");
    const { code, output, jobs } = await subject.runner.run(
      "issues",
      await subject.repository.labelIssue(subject.number),
    );

    expect(code, output).toBe(0);
    expect(jobs).toMatchObject({
      plan: ["success"],
      execute: ["success"],
      review: ["success", "success", "success"],
      reconcile: ["success"],
    });
    expect(jobs).not.toHaveProperty("cancelled");
    await expectOneReviewedPullRequest(subject);
  });

  it("does so in one job, over the dependencies that a dispatch with no issue cached", async () => {
    const subject = await project("harness-one-job.yml", { setup: { command: "bash setup.sh" } });
    const { model, repository, runner, number } = subject;

    const warming = await runner.run("workflow_dispatch", { inputs: {} }, { caller: shipped("examples/harness.yml") });
    expect(warming.code, warming.output).toBe(0);
    expect(warming.output).toContain("The dependency cache is saved.");
    expect(warming.jobs).not.toHaveProperty("execute");
    expect(warming.jobs).not.toHaveProperty("reconcile");
    expect(model.requests).toEqual([]);
    const [, stamp] = /Installed (\d+)/.exec(warming.output);

    const { code, output, jobs } = await runner.run("issues", await repository.labelIssue(number));
    expect(code, output).toBe(0);
    expect(jobs).toEqual({ harness: ["success"] });
    expect(output).toContain(`Found ${stamp}`);
    expect(output).not.toMatch(/Installed \d/);
    await expectOneReviewedPullRequest(subject);
  });

  it.each(["harness.yml", "harness-one-job.yml"])(
    "%s starts a job only for events about its label",
    async (example) => {
      const { model, repository, runner, number } = await project(example);
      const jobsFor = async (payload) => {
        const { code, output, jobs } = await runner.run("issues", payload);
        expect(code, output).toBe(0);
        return Object.keys(jobs);
      };

      expect(await jobsFor(await repository.labelIssue(number, "bug"))).toEqual([]);
      expect(await jobsFor(await repository.closeIssue(number))).toEqual([]);
      const { issue } = await repository.openIssue({ labels: ["harness-ready"] });
      expect(await jobsFor(await repository.labelIssue(issue.number, "bug"))).toEqual([]);
      expect(await jobsFor(await repository.closeIssue(issue.number))).not.toEqual([]);
      expect(model.requests).toEqual([]);
    },
  );
});
