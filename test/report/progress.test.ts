import fc from "fast-check";
import { expect, test } from "vitest";
import { outcomeText } from "../../actions/lib/report/outcome.js";
import { jobSummary, noticeComment, progressComment } from "../../actions/lib/report/progress.js";
import { aFinishedRun, aRun } from "../support/runs.js";
import { foreignText, liveIn, render, SEEDED, tagsIn } from "./rendered.js";

const links = { repoUrl: "https://example.com/o/r", runUrl: "https://example.com/o/r/actions/runs/5" };

test("a new run says only what it is doing", () => {
  expect(progressComment(aRun(), { repoUrl: null, runUrl: null })).toBe("### Harness: planning\n");
});

test("a finished run links its pull request and shows its commands", () => {
  const run = aFinishedRun({ pr_url: `${links.repoUrl}/pull/13` });
  for (const text of [progressComment(run, links), jobSummary(run, links)]) {
    expect(text).toContain(`[Pull request](${run.pr_url})** · 1 of 1 task done · 3 review rounds · $0.42`);
    expect(text).toContain("Setup: `npm ci` · CI: `npm test`");
    expect(text).not.toContain("compare");
  }
});

test.each(["queued", "retrying", "waiting", "failed", "cancelled"])(
  "a %s run says why, and links its work",
  (status) => {
    const error = "CI failed. Mend it.\n\nnot ok 1\n\n# fail 1";
    const run = aFinishedRun({ status, phase: "fixing", error, base_branch: "release/1.x+fix#2" });
    const html = render(progressComment(run, links));
    expect(html).toContain("<p>CI failed. Mend it.</p>");
    expect(html).toContain("not ok 1\n\n# fail 1\n</code></pre>");
    expect(html).toContain('href="https://example.com/o/r/compare/release/1.x%2Bfix%232...harness/work/GH-12"');
  },
);

test("an error of any text is inert and fits", () => {
  const property = fc.property(foreignText, (text) => {
    const html = render(noticeComment(text));
    expect(liveIn(html)).toEqual([]);
    expect(["h3", "p", "br", "code", "pre", "details", "summary"]).toEqual(expect.arrayContaining(tagsIn(html)));
  });
  fc.assert(property, SEEDED);
  expect(noticeComment("`".repeat(200_000)).length).toBeLessThan(65_536);
});

test("the terminal is told where the result is", () => {
  expect(outcomeText(aFinishedRun({ issue_id: "local-slugs" })).split("\n")).toEqual([
    "local-slugs succeeded: Slugs drop accented letters",
    "  1 of 1 task done · 3 review rounds · $0.42 · 3m 5s",
    "  Branch: harness/local-slugs, from main",
    expect.stringMatching(/^ {2}The change: +git diff \w{10}\.\.harness\/local-slugs$/),
    "  The evidence: git show harness-state:reports/local-slugs.md",
  ]);
  expect(outcomeText(aFinishedRun({ status: "failed", error: "Out of rounds." }))).toMatch(
    /\n {2}Out of rounds.\n {2}.* harness\/work\/GH-12\n {2}To plan again, starting from the kept work, comment `\/harness retry`/,
  );
});
