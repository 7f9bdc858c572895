import { expect, it } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { Git } from "../../actions/lib/git/git.js";
import { LocalBranches } from "../../actions/lib/git/local-branches.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { StateStore } from "../../actions/lib/state/store.js";
import { localProject } from "../support/local.js";
import { pastRun, remember } from "../support/past-runs.js";
import { analysis, call, opening, plan, task } from "../support/script.js";

const ONE_REVIEW = { agents: { reviewer: { min_iterations: 1 } } };
const POSIX = "Stay within POSIX, since the image has only dash.";
const BARE = "Write no colour codes, since cron mails the output.";
const toolsOf = (request) => request.tools.map((tool) => tool.function.name);

/** All but three use the issue's own words, about other files. Those three are the oldest, and share no word with it. */
function twoHundredRuns() {
  const talk = ["Spell the greeting right", "The greeting should print hello", "Print the right spelling of hello"];
  const others = Array.from({ length: 197 }, (_, index) => {
    const title = talk[index % talk.length];
    return pastRun(index + 4, [[`${title} on page p${index}.`, `web/p${index}/greet.js`]], { title });
  });
  return [
    pastRun(1, [[POSIX, "greet.sh"]]),
    pastRun(2, [[BARE, "./greet.sh", "cron.sh"]]),
    pastRun(3, [["Rewrite it in Perl.", "greet.sh"]], { status: "failed" }),
    ...others,
  ];
}

it("gives a run the decisions about the files it touches, among 200 runs with overlapping words", async () => {
  const script = { planner: [[call("recall", { query: "web/p42" }), plan()]] };
  const { dir, model, run, cli } = await localProject({ script, config: ONE_REVIEW });
  const git = new Git(`${dir}/.git`);
  await remember(new StateStore(git, new LocalBranches(git), new Secrets(), console.warn, dashboard), twoHundredRuns());

  expect((await run()).run.status).toBe("succeeded");
  for (const role of ["analyst", "planner", "executor"]) {
    const [request] = model.conversations(role);
    const [, given] = /## Decisions of earlier runs.*\n```\n([^`]*)\n```/.exec(opening(request));
    expect(given.split("\n")).toEqual([
      `- GH-1, 2025-01-01 (greet.sh): ${POSIX}`,
      `- GH-2, 2025-01-01 (./greet.sh, cron.sh): ${BARE}`,
    ]);
    expect(toolsOf(request)).toContain("recall");
  }
  const lookedUp = model.requests.find(({ role, turn }) => role === "planner" && turn === 1).messages.at(-1).content;
  expect(lookedUp.match(/^- .*/gm)).toEqual([expect.stringContaining("on page p42.")]);
  const [review] = model.conversations("reviewer");
  expect(opening(review)).not.toContain(POSIX);
  expect(toolsOf(review)).not.toContain("recall");

  const found = JSON.parse((await cli("memory", "search", "cron.sh", "dash", "--json")).stdout);
  expect(found).toMatchObject({ total: 2, decisions: [{ issue_id: "GH-2", text: BARE }, { issue_id: "GH-1" }] });
});

it("remembers what a run decided once it has succeeded, and offers no tool before there is anything", async () => {
  const script = {
    analyst: [[analysis({ decisions: [{ text: POSIX, files: ["greet.sh"] }] })]],
    planner: [[plan([task("T1")], { decisions: [{ text: BARE, files: ["greet.sh"] }] })]],
  };
  const { model, run, cli } = await localProject({ script, config: ONE_REVIEW });

  expect((await run()).run.status).toBe("succeeded");
  expect(model.requests.flatMap(toolsOf)).not.toContain("recall");
  const { stdout } = await cli("memory", "search", "greet.sh");
  expect(stdout).toMatch(/^local-greet, \d{4}-\d\d-\d\d: Spell the greeting right\n/);
  for (const text of [POSIX, BARE]) expect(stdout).toContain(`\n  ${text}\n  greet.sh`);
});
