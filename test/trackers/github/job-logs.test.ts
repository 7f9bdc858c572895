import { describe, expect, it } from "vitest";
import { jobLinksIn } from "../../../actions/lib/features/linked-logs.js";
import { logExcerpt, LONGEST_EXCERPT } from "../../../actions/lib/trackers/github/log-excerpt.js";
import { startGitHub } from "../../support/github/index.js";
import { connect } from "./connect.js";

const stamped = (lines) => `\uFEFF${lines.map((line) => `2026-01-05T10:00:00.1234567Z ${line}\r\n`).join("")}`;
const redact = (text) => text.replaceAll("the-model-key", "***");
const jobThatPrints = (output) =>
  stamped([
    "##[group]Run npm ci",
    "##[endgroup]",
    "added 12 packages",
    "##[group]Run npm test",
    "env:",
    "  DATABASE_URL: postgres://inside",
    "##[endgroup]",
    ...output,
    "##[error]Process completed with exit code 1.",
    "Post job cleanup.",
  ]);

describe("the excerpt of a log", () => {
  it("is the failing step as a person saw it, without secrets", () => {
    const output = ["10%\r100%", "\x1b[31mFAIL\x1b[0m slug\x07", "the-\x1b[1mmodel-key", `token ghs_${"a".repeat(36)}`];
    expect(logExcerpt(jobThatPrints(output), redact)).toBe(
      "$ npm test\n100%\nFAIL slug\n***\ntoken ***\nError: Process completed with exit code 1.",
    );
  });

  it("keeps a fault that thousands of lines follow, and the end", () => {
    const passing = Array.from({ length: 5000 }, (_, n) => `ok ${n} - handles an error`);
    const output = [...passing, "not ok 7 - folds é", "  expected: e", ...passing, "x".repeat(100_000), "# fail 1"];
    const excerpt = logExcerpt(jobThatPrints(output), redact);

    expect(excerpt.length).toBeLessThanOrEqual(LONGEST_EXCERPT);
    expect(excerpt).toMatch(/^\$ npm test\n\[… \d+ lines cut …\]\n.*folds é\n {2}expected: e\n.*# fail 1\nError: /s);
  });
});

describe("the logs of failed jobs", () => {
  it("come from the latest run of each workflow on a commit, and the token stays with the API", async () => {
    const github = await startGitHub();
    const { tracker } = connect(github, { redact });
    const commit = "1a".repeat(20);
    await github.addJob({ commit, workflow: "Lint", log: "mended since" });
    await github.addJob({ commit, workflow: "Lint", conclusion: "success" });
    await github.addJob({ commit: "2b".repeat(20), log: "another commit's" });
    const long = `${`${"noise ".repeat(60)}\n`.repeat(15_000)}Error: the-model-key`;
    const { run_id: runId, id, html_url: url } = await github.addJob({ commit, log: long });
    await github.addJob({ commit, runId, name: "build", conclusion: "success" });

    const log = expect.stringMatching(/noise\nError: \*\*\*$/);
    expect(await tracker.failedJobLogs({ commit })).toEqual([{ id, name: "CI / test", url, log }]);
    expect(github.logRequests).toHaveLength(1);
    expect(JSON.stringify(github.logRequests)).not.toContain(github.token);
  });

  it("come from a run, one of its attempts or one job, while they last", async () => {
    const github = await startGitHub();
    const { tracker } = connect(github);
    const logs = async (of) => (await tracker.failedJobLogs(of)).map(({ log }) => log);
    const { run_id: runId, id } = await github.addJob({ log: "first" });
    for (const log of ["second", null, "third", "one too many"]) await github.addJob({ runId, attempt: 2, log });

    expect(await logs({ runId })).toEqual(["second", null, "third"]);
    expect(await logs({ runId, attempt: 1 })).toEqual(["first"]);
    expect(await logs({ jobId: id })).toEqual(["first"]);
    expect([await logs({ runId: 1 }), await logs({ jobId: 1 }), await tracker.jobLog(1)]).toEqual([[], [], null]);
    github.settings.deniedPermissions = ["actions: read"];
    await expect(tracker.jobLog(id)).rejects.toThrow("`actions: read`");
  });
});

it.each([
  ["See (https://github.com/O/r.js/actions/runs/5).", [{ runId: 5 }]],
  ["https://github.com/o/r.js/actions/runs/5/attempts/2", [{ runId: 5, attempt: 2 }]],
  ["https://github.com/o/r.js/actions/runs/5/job/7#step:3:1 https://github.com/o/r.js/runs/7", [{ jobId: 7 }]],
  ["https://github.com/o/r.js/pull/3/checks?check_run_id=7", [{ jobId: 7 }]],
  ["https://github.com/o/r-js/actions/runs/5 https://github.com/o/r.js2/actions/runs/5", []],
  ["https://example.com/?to=https://github.com/o/r.js/actions/runs/5", []],
])("%j links %j of o/r.js", (text, links) => expect(jobLinksIn(text, "https://github.com/o/r.js")).toEqual(links));
