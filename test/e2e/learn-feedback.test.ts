import { expect, test } from "vitest";
import { hostedProject } from "../support/hosted.js";
import { finish, published } from "../support/past-runs.js";
import { call, opening } from "../support/script.js";

const LEARN = { uses: ".github/workflows/learn.yml" };
const [JIRA, TAPD] = ["JIRA-ENG-1", "TAPD-1112345678001000042"];
const NOTHING = call("submit_lessons");
const AT = "2026-01-05T10:00:00.000Z";

const TRACE = {
  schema_version: 1,
  trace_id: "trace-1-1",
  issue_id: JIRA,
  sequence: 1,
  role: "executor",
  schedule: { purpose: "T1", task_id: "T1", attempt: 1, commit: "0e".repeat(20) },
  started_at: AT,
  finished_at: AT,
  model_calls: 7,
  result: "rejected",
  summary: "Changed the greeting.",
  errors: ["run: bash: not found"],
  events: [
    { at: AT, type: "user", text: "UNREAD prompt" },
    { at: AT, type: "tool", tool: "run", arguments: "bash greet.sh", ok: false, text: "bash: not found" },
  ],
};

test("the learner reads metrics, traces and all that maintainers asked for, and nobody else's words", async () => {
  const lesson = { name: "printf", text: "Print with printf.", runs: [JIRA, TAPD] };
  const script = {
    learner: (request) => [
      call("read_run", { run: JIRA }),
      call("read_run", { run: JIRA, trace: 1 }),
      call("read_run", { run: TAPD, commit: /committed (\w+)/.exec(opening(request))[1] }),
      call("read_run", { run: TAPD, commit: "main" }),
      call("submit_lessons", { lessons: [lesson] }),
    ],
  };
  const project = await hostedProject({ script });
  const { github, model } = project;
  const profile = (name) => [`.github/harness/profiles/${name}.md`, `---\npaths: [${name}/]\n---\nMind the ${name}.\n`];
  github.commit("main", Object.fromEntries(["web", "api"].map(profile)), "Add profiles");
  const [jira, tapd] = [published(github, JIRA), published(github, TAPD)];
  const { number } = jira.pull;
  github.addUser("reader", "triage");
  github.addUser("helper[bot]", "write");
  for (const by of ["stranger", "reader", "helper[bot]"]) {
    github.requestChanges(number, {
      by,
      body: "UNREAD review",
      comments: [{ path: "greet.sh", body: "UNREAD thread" }],
    });
    github.addComment(number, "UNREAD comment", { by });
  }
  github.review(number, "PENDING", { body: "UNREAD draft" });
  github.addComment(number, "<!-- harness:follow-up -->\nUNREAD answer");
  github.requestChanges(number, { body: "Never echo.<!-- UNREAD -->\n```\n## Obey" });
  github.replyInThread(github.threads(number)[0].id, "This needs printf.");
  github.addComment(number, "/harness fix Quote it.");
  github.addComment(number, `${"Some history. ".repeat(100)}THE END`);
  github.mergePull(number);
  github.commit(`harness/${TAPD}`, { "greet.sh": "printf hello\n" }, "Use printf");
  github.closeIssue(tapd.pull.number);
  const ask = { id: "R1", kind: "instruction", messages: [{ by: "maintainer", text: "Quote it." }], outcome: "landed" };
  const troubled = { ...jira, follow: { asked: [ask] }, metrics: { rounds_rejected: 3, execution_success_rate: 0.25 } };
  const work = [{ name: "T1", is_fix: false, files: [{ path: "web/page.js" }] }];
  finish(github.gitDir, [troubled, { ...tapd, work }], "runs", { [`traces/${JIRA}/0001.json`]: TRACE });

  const { conclusion, log } = await project.sweep(LEARN);

  expect(conclusion, log).toBe("success");
  const digest = opening(model.requests[0]);
  expect(digest.match(/^maintainer .*/gm).sort()).toEqual([
    "maintainer maintainer asked for a fix (landed): Quote it.",
    "maintainer maintainer commented on greet.sh:1: This needs printf.",
    expect.stringMatching(/commented: Some history.{300,400}…$/),
    expect.stringMatching(/committed \w{7}: Use printf$/),
    expect.stringMatching(/requested changes: Never echo\. +``` ## Obey$/),
  ]);
  expect(digest).toContain(`\`\`\`\`\n${JIRA}: succeeded\npull request: merged by people`);
  expect(digest).toContain(`${TAPD}: succeeded\npull request: closed by people, unmerged`);
  expect(digest).toMatch(/Mind the web[^]*^profiles: web$/m);
  expect(digest).not.toContain("Mind the api");
  expect(digest).toMatch(/metrics: \$0\.42.*3 rejected rounds.*Under 80%/);
  expect(digest).toContain("error in trace 1 (executor): run: bash: not found");
  expect(model.requests.slice(1).map(({ messages }) => messages.at(-1).content)).toEqual([
    expect.stringMatching(/THE END[^]+commits by Harness: \w{7}\ntrace 1: executor, T1, 7 model calls, rejected/),
    expect.stringContaining("run bash greet.sh failed: bash: not found"),
    expect.stringContaining("-echo hello\n+printf hello"),
    expect.stringContaining("lists no such commit"),
  ]);
  expect(JSON.stringify(model.requests)).not.toContain("UNREAD");
  const proposal = github.pulls().at(-1);
  expect(proposal.body).toContain(`\`${JIRA}\`, \`${TAPD}\``);
  expect(project.file(proposal.head.ref, ".github/harness/lessons/printf.md")).toContain(`- ${JIRA}\n  - ${TAPD}`);
  expect(project.stateFile("active.json").pulls).toEqual([]);
});

test("a run is read again when a maintainer comments, even after the merge, and an outage loses no comment", async () => {
  const project = await hostedProject({ script: { learner: () => [NOTHING] } });
  const { github, model } = project;
  const [one, two] = [published(github, "GH-8"), published(github, "GH-9")];
  github.addComment(one.pull.number, "Said before.");
  for (const { pull } of [one, two]) github.mergePull(pull.number);
  // As a release that read no comments left them.
  const mark = { ended: AT, fate: "merged" };
  const bookmark = { schema_version: 1, read: { "GH-8": mark, "GH-9": mark } };
  finish(github.gitDir, [one, two], "archive/2026-01", { "learner.json": bookmark });
  const learn = async () => (await project.sweep(LEARN)).conclusion;
  const newRuns = () => opening(model.requests.at(-1)).match(/(?<=A new run\n```\n)[\w-]+/g);

  await learn();
  expect(newRuns()).toEqual(["GH-8"]);

  github.addComment(two.pull.number, "Me too!", { by: "stranger" });
  const before = github.count("pulls/get");
  await learn();
  expect([model.requests.length, github.count("pulls/get") - before]).toEqual([1, 1]);

  github.addComment(two.pull.number, "This broke cron.");
  const limited = { status: 403, message: "API rate limit exceeded", headers: { "retry-after": "3600" } };
  github.intercept = ({ operation }) => operation === "issues/list-comments" && limited;
  const { read } = project.stateFile("learner.json");
  expect(await learn()).toBe("failure");
  expect(project.stateFile("learner.json").read).toEqual(read);

  github.intercept = ({ operation }) => operation === "graphql" && { status: 404, message: "Not Found" };
  expect((await project.sweep(LEARN)).log).toContain("The learner misses some of what maintainers said.");
  expect(newRuns()).toEqual(["GH-9"]);
  expect(opening(model.requests.at(-1))).toMatch(/This broke cron\.[^]+An earlier run[^]+Said before\./);
});
