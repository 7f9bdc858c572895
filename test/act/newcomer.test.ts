import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { copyOfPackage, npm, pack } from "../shipped/package-copy.js";
import { createRunner } from "../support/act.js";
import { startGitHub } from "../support/github/index.js";
import { ONE_ROUND } from "../support/hosted.js";
import { cleanEnv, runProcess } from "../support/process.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git, tempDir, writeFiles } from "../support/repository.js";
import { configFor, ISSUE, MENDED, opening, report, scriptedModel, write } from "../support/script.js";
import { shipped } from "../support/shipped.js";

const SUITE = "a newcomer, from the packed tarball, under act";
const BRANCH = "harness/GH-1";
const PULL = 2;
const FIXED = `${MENDED}# Greets the user.\n`;

async function installedHarness() {
  const prefix = tempDir();
  await npm(prefix, "install", "--global", "--prefix", prefix, await pack(copyOfPackage()));
  return join(prefix, "bin/harness");
}

describe.skipIf(lacks(SUITE, "act", "bwrap", "make", "ps"))(SUITE, { timeout: 300_000 }, () => {
  it("goes from init and the doctor to a pull request, and has a requested change made", async () => {
    const answers = [{ id: "R1", text: "I added the comment." }];
    const model = await scriptedModel({
      executor: [undefined, [write("greet.sh", FIXED), report("success", { answers })]],
    });
    const github = await startGitHub();
    const bin = await installedHarness();
    const dir = tempDir();
    const env = cleanEnv({
      GITHUB_SERVER_URL: github.serverUrl,
      GITHUB_API_URL: github.apiUrl,
      GITHUB_TOKEN: github.addUser("maintainer", "admin"),
    });
    const succeeding = async (running) => {
      const result = await running;
      expect(result.code, result.output).toBe(0);
      return result;
    };
    git(dir, "init", "--quiet", "--initial-branch=main");
    git(dir, "remote", "add", "origin", `${github.serverUrl}/${github.repo}.git`);
    writeFiles(dir, { "greet.sh": "echo hullo\n", Makefile: "test:\n\tbash -n greet.sh\n" });

    await succeeding(runProcess(bin, ["init", "--from", "acme"], { cwd: dir, env }));
    const caller = readFileSync(join(dir, ".github/workflows/harness.yml"), "utf8");
    expect(caller).toBe(shipped("examples/harness.yml").replaceAll("OWNER", "acme"));
    const { agents } = JSON.parse(configFor(model, ONE_ROUND));
    appendFileSync(join(dir, ".github/harness.yml"), stringify({ agents }));
    commitFiles(dir, {}, "Set up Harness");
    git(dir, "push", "--quiet", "--force", github.gitDir, "main");

    const doctor = await succeeding(runProcess(bin, ["doctor", "--json"], { cwd: dir, env }));
    expect(JSON.parse(doctor.stdout).checks.filter(({ status }) => status !== "passed")).toEqual([]);
    const runner = createRunner(github, caller, { from: "acme/harness" });
    const onRunner = await succeeding(runner.run("workflow_dispatch", { inputs: { issue: "doctor" } }));
    expect(onRunner.jobs).toEqual({ doctor: ["success"] });

    await succeeding(runner.run("issues", github.labelIssue(github.openIssue(ISSUE).issue.number)));
    expect(github.pulls()).toMatchObject([{ number: PULL, body: expect.stringContaining("make test") }]);
    const offered = git(github.gitDir, "rev-parse", BRANCH);

    const approval = await succeeding(runner.run("pull_request_review", github.review(PULL, "APPROVED")));
    const chat = await succeeding(runner.run("issue_comment", github.commentOn(PULL, "Thanks!")));
    expect([approval.jobs, chat.jobs]).toEqual([{}, {}]);

    const comments = [{ path: "greet.sh", line: 1, body: "Say what it is for." }];
    await succeeding(runner.run("pull_request_review", github.requestChanges(PULL, { comments })));
    expect(opening(model.conversations("executor")[1])).toMatch(/greet\.sh:1[^]*Say what it is for\./);
    expect(git(github.gitDir, "show", `${BRANCH}:greet.sh`)).toBe(FIXED.trim());
    expect(git(github.gitDir, "rev-parse", `${BRANCH}^`)).toBe(offered);
    expect(github.threads(PULL)[0].comments.at(-1).body).toContain("I added the comment.");
    expect(github.statuses(git(github.gitDir, "rev-parse", BRANCH))).toMatchObject([{ state: "success" }]);
    expect(github.pulls()).toHaveLength(1);
  });
});
