import { expect, it } from "vitest";
import { externalOf, runIdOfPullBranch, runIdOfWorkBranch } from "../../actions/lib/run/names.js";
import { runIdAt } from "../../actions/lib/runtime/trackers.js";

const ID = "1112345678001000042";
const at = (kind) => `https://www.tapd.cn/tapd_fe/12345678/${kind}/detail/${ID}`;

it("gives a TAPD bug its own run when a story has its id", async () => {
  const view = { runOrArchived: async (id) => (id === `TAPD-${ID}` ? { issue_url: at("story") } : null) };
  expect(await runIdAt(view, at("story"))).toBe(`TAPD-${ID}`);
  expect(await runIdAt(view, at("bug"))).toBe(`TAPD-${ID}-bug`);
});

it.each([
  [`TAPD-${ID}-bug`, "tapd"],
  ["JIRA-A_B2-7", "jira"],
  ["LINEAR-ENG-1", "linear"],
  ["JIRA-notes.md", null],
  ["CONSTRUCTOR-1", null],
])("knows %s, and its branches, as a run of %s", (id, tracker) => {
  expect(externalOf(id)).toBe(tracker);
  expect([runIdOfPullBranch(`harness/${id}`), runIdOfWorkBranch(`harness/work/${id}`)]).toEqual(
    Array(2).fill(tracker && id),
  );
});
