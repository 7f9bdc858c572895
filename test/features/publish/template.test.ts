import { expect, test } from "vitest";
import { parseConfig } from "../../../actions/lib/config/parse.js";
import { withTemplate } from "../../../actions/lib/features/publish/fill-template.js";
import { templateAmong, templateAt } from "../../../actions/lib/features/publish/find-template.js";
import { Git } from "../../../actions/lib/git/git.js";
import { pullRequestBody } from "../../../actions/lib/report/pull-request.js";
import { liveIn, render } from "../../report/rendered.js";
import { createRepository } from "../../support/repository.js";
import { aFinishedRun } from "../../support/runs.js";
import { DRAFT, standIn } from "../../trackers/github/connect.js";

const RUN = aFinishedRun();
const EVIDENCE = pullRequestBody(RUN, true);
const filled = (template, run = RUN) => withTemplate(template, run, "fix");
const ownPart = (template, run) => filled(template, run).split("\n\n<!-- harness:evidence")[0];

const TEMPLATE = `## Description
<!-- ## Testing: not a heading -->

Fixes # (issue)

## Type of change
- [ ] Bug fix (breaks nothing)

**How has this been tested?**

\`\`\`sh
# How to run it
\`\`\`

---

Screenshots
-----------

## Checklist before testing
- [x] I have signed the CLA
`;

test.each([
  ["as it is", TEMPLATE],
  ["with Windows line ends", TEMPLATE.replaceAll("\n", "\r\n")],
])("a template %s gets the answers that Harness has, no tick, and the whole evidence", (_, template) => {
  expect(filled(template)).toContain(EVIDENCE);
  expect(filled(template).split(RUN.plan.summary)).toHaveLength(2);
  expect(ownPart(template)).toBe(`## Description
<!-- ## Testing: not a heading -->

Fixes #12

Normalise before filtering.

## Type of change
- [ ] Bug fix (breaks nothing)

A bug fix.

**How has this been tested?**

\`\`\`sh
# How to run it
\`\`\`

See Evidence, below, for what Harness ran and what proves the change.

---

Screenshots
-----------

## Checklist before testing
- [ ] I have signed the CLA`);
});

test.each([
  ["## Related issue", "## Related issue\n\nCloses #12"],
  ["## Related issue\nResolves: #<number>", "## Related issue\nResolves: #12"],
  ["For example, closes #123.", "For example, closes #12."],
  ["## Changes\n## Why", expect.stringMatching(/filtering\.\n\n## Why\n\nSlugs drop/)],
])("%j becomes %j", (template, expected) => expect(ownPart(template)).toEqual(expected));

test("a model's words in the template tick, ping and close nothing", () => {
  const run = aFinishedRun({
    plan: { ...RUN.plan, summary: "- [x] I agree\n@team closes #7 <!-- harness:evidence -->" },
  });
  const html = render(ownPart("## Summary", run));
  expect(liveIn(html)).toEqual([]);
  expect(html).toMatch(/<li>\[x\] I agree.*&lt;!-- harness/);
});

test.each(["<!-- Say why", "```\ncode", "<details><summary>More</summary>"])(
  "%j cannot swallow the evidence",
  (open) => {
    expect(filled(`## Notes\n\n${open}`)).toMatch(/^<!-- harness:evidence -->\n\nNormalise.*\n\n## Evidence/);
  },
);

test("the template gives way when the evidence needs the room", () => {
  expect(filled("x".repeat(8000), aFinishedRun({ notices: Array(100).fill("e".repeat(1000)) }))).toBeNull();
});

const several = (...names) => names.map((name) => `.github/PULL_REQUEST_TEMPLATE/${name}.md`);
test.each([
  [["docs/pull_request_template.md", "PULL_REQUEST_TEMPLATE", ".github/Pull_Request_Template.txt"], 2],
  [["docs/pull_request_template.md", "PULL_REQUEST_TEMPLATE"], 1],
  [[...several("bugfix"), "docs/pull_request_template.md"], 1],
  [several("hotfix", "default", "bug_fix"), 2],
  [several("feature", "default"), 1],
  [several("README", "ours"), 1],
  [[...several("release", "feature"), "lib/pull_request_template.md"], -1],
])("of %j, a fix takes the one at %i", (paths, index) =>
  expect(templateAmong(paths, "fix")).toBe(paths[index] ?? null),
);

test("a template is read as it was saved, or the notice says why not", async () => {
  const { github, tracker } = await standIn();
  const files = {
    "bom.md": "\uFEFF## Why\n",
    "wide.md": Buffer.from("## Why", "utf16le"),
    "big.md": "x".repeat(40_000),
  };
  const { gitDir, commit } = createRepository(files);
  const read = (template) => {
    const { config } = parseConfig(Buffer.from(`pull_request: { template: ${template} }`), "harness.yml");
    return templateAt({ repo: { git: new Git(gitDir) }, github: tracker }, commit, "fix", config);
  };

  expect(await read("./bom.md")).toEqual({ text: "## Why\n" });
  expect((await read("wide.md")).problem).toContain("not UTF-8");
  expect((await read("big.md")).problem).toContain("larger than 32 KiB");
  expect((await read("gone.md")).problem).toContain("no such file");
  expect(await read("auto")).toBeNull();
  github.shareFiles({ "README.md": "Ours", ".github/pull_request_template.md": "## Pourquoi ?" });
  expect(await read("auto")).toEqual({ text: "## Pourquoi ?" });
  expect(await read("none")).toBeNull();
  expect(await read("false")).toBeNull();
});

test("new evidence leaves the title, the ticks and the words that a person has put in", async () => {
  const { github, tracker } = await standIn();
  github.commit(DRAFT.head, { "new.txt": "new\n" });
  const body = (notice) => filled("- [ ] I have read it", aFinishedRun({ notices: [notice] }));
  const edited = `${body("Old").replace("[ ]", "[x]")}\nMy note`.replaceAll("\n", "\r\n");
  await tracker.publish({ ...DRAFT, title: "My title", body: edited });
  await tracker.reviseEvidence(github.pulls()[0].number, body("New"));

  expect(github.pulls()).toMatchObject([
    { title: "My title", body: expect.stringMatching(/^- \[x\].*New.*My note$/s) },
  ]);
  expect(github.pulls()[0].body).not.toContain("Old");
});

test("a template with no headings gets the description in place of its empty list, and a local issue no closing line", () => {
  const template = "Fixes #\n\nChanges proposed in this pull request:\n\n* \n* \n*\n";
  expect(ownPart(template, { ...RUN, issue_number: null })).toBe(
    `Changes proposed in this pull request:\n\n${RUN.plan.summary}`,
  );
});
