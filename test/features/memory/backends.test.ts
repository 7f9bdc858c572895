import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { folderBackend } from "../../../actions/lib/features/memory/backends/folder.js";
import { issueCommentsBackend } from "../../../actions/lib/features/memory/backends/issue-comments.js";
import { itemCommentsBackend, tapdBackend } from "../../../actions/lib/features/memory/backends/item.js";
import { blocksFor, copyIn, joined } from "../../../actions/lib/features/memory/backends/payload.js";
import { wikiBackend } from "../../../actions/lib/features/memory/backends/wiki-pages.js";
import { digestOf, entryOf, recordEntry } from "../../../actions/lib/features/memory/entry.js";
import { indexOf } from "../../../actions/lib/features/memory/run-index.js";
import { snapshotText } from "../../../actions/lib/features/memory/snapshot.js";
import { githubTracker } from "../../../actions/lib/trackers/github/tracker.js";
import { Wiki } from "../../../actions/lib/trackers/iwiki/wiki.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { connectTo } from "../../support/trackers/index.js";
import { startWiki } from "../../support/trackers/iwiki.js";
import { startJira } from "../../support/trackers/jira.js";
import { startLinear } from "../../support/trackers/linear.js";
import { startTapd } from "../../support/trackers/tapd.js";
import { failOnce, standIn } from "../../trackers/github/connect.js";
import { aPlannedRun, aRecord, byName, NOW } from "./records.js";

const ID = "GH-1";
const AWKWARD =
  "```\n--> </details> @someone #1\r\n修复 🙂 \u2028 \\ $(id) <b>a_b</b> & harness-memory a/b 00000000 1/1: AA.";

/** Text that does not compress. */
const noise = (length) =>
  Array.from({ length: length / 40 }, (_, at) => createHash("sha256").update(`${at}`).digest("base64")).join(" ");

const RECORD = aRecord({ summary: AWKWARD, decisions: [{ text: AWKWARD }], detail: [noise(8000)], later_field: 1 });
const RUN = aPlannedRun({ trace_id: "trace-1", journal: ["plan"] });
const INDEXED = indexOf(RUN, byName([RECORD]));
const PLAN = recordEntry(RECORD);
const REVIEW = recordEntry(aRecord({ name: "review-1", kind: "review", role: "reviewer" }));
const INDEX = entryOf("index", JSON.stringify(INDEXED));
const SNAPSHOT = entryOf("snapshot", snapshotText(RUN, INDEXED, "stop", [AWKWARD], NOW));
const ALL = [PLAN, REVIEW, recordEntry(aRecord({ trace_id: "trace-2" })), INDEX, SNAPSHOT];

const keysOf = (entries) => entries.map(({ key }) => key);
const sorted = (entries) => entries.map(({ key, text }) => ({ key, text })).sort((a, b) => a.key.localeCompare(b.key));

async function onGitHub() {
  const { github, tracker: api } = await standIn();
  github.openIssue();
  const tracker = githubTracker(api);
  return { github, open: () => issueCommentsBackend(tracker, tracker.discussion({ issue_id: ID })) };
}

async function onItem(backend, start, switches) {
  const site = await start(switches);
  const url = site.add({ title: "Greet", body: "What people wrote." });
  const { service } = await connectTo(site);
  return { site, url, open: (outbox = []) => backend(service, { issue_id: ID, issue_url: url, outbox }) };
}

async function inWiki(switches, placeIn = ({ home }) => ({ parent: home })) {
  const site = await startWiki(switches);
  const { iwiki } = configSchema.parse({ tracker: { iwiki: site.config } }).tracker;
  return { site, open: () => wikiBackend(new Wiki(iwiki, site.env.TAI_PAT_TOKEN), placeIn(site), ID) };
}

const STRIPS = { stripsComments: true, stripsAttributes: true, stripsEmoji: true, addsNewlines: true };
const OTHERWISE = { streams: true, needsHandshake: true, swapsIdTypes: true, wraps: true, listsId: true };

/** Each gives `open`, which opens the backend afresh, as another job would. */
const BACKENDS = {
  "a folder": (dir = tempDir()) => ({ open: () => folderBackend(dir, ID) }),
  "GitHub's comments": onGitHub,
  "TAPD's comments": () => onItem(itemCommentsBackend, startTapd),
  "Jira's comments": () => onItem(itemCommentsBackend, startJira),
  "Linear's comments": () => onItem(itemCommentsBackend, startLinear),
  TAPD: () => onItem(tapdBackend, startTapd),
  "a TAPD that strips": () => onItem(tapdBackend, startTapd, STRIPS),
  iWiki: inWiki,
  "an iWiki that reformats": () => inWiki({ reformats: true, tellsNoId: true, uniqueTitles: true, refusesList: true }),
  "a space of an iWiki that answers otherwise": () => inWiki(OTHERWISE, ({ space }) => ({ parent: space })),
};

describe.each(Object.keys(BACKENDS))("memory in %s", (name) => {
  it("gives back the journal, the index and the snapshot unchanged, and only what is asked for", async () => {
    const { open } = await BACKENDS[name]();
    expect(await open().read(keysOf(ALL))).toEqual([]);
    await open().put(ALL);

    const copies = await open().read(keysOf(ALL));
    expect(sorted(copies)).toEqual(sorted(ALL));
    expect(keysOf(copies.filter(({ isReworded }) => isReworded))).toEqual([]);
    expect(sorted(await open().read([REVIEW.key, "trace-2/index"]))).toEqual([REVIEW]);
  });

  it("holds one entry for a key, and takes a repeated put or removal", async () => {
    const { open } = await BACKENDS[name]();
    const changed = [recordEntry(aRecord()), entryOf("index", JSON.stringify({ ...INDEXED, decisions: [] }))];
    await open().put([PLAN, REVIEW, INDEX]);
    await open().put(changed);
    await open().remove(["trace-0/index"]);
    expect(sorted(await open().read(keysOf(ALL)))).toEqual(sorted([...changed, REVIEW]));

    await open().remove(keysOf(changed));
    await open().remove(keysOf(changed));
    expect(sorted(await open().read(keysOf(ALL)))).toEqual([REVIEW]);
  });
});

describe("a payload", () => {
  const markdown = joined(blocksFor(PLAN, ["Keep it in **bash**"], 2000));

  it.each([
    ["loses its fences and line breaks", (text) => text.replaceAll("```", "").replace(/\s+/g, " ")],
    ["is escaped as Markdown", (text) => text.replace(/[-+/.=]/g, "\\$&")],
    ["becomes HTML", (text) => text.replaceAll("```", "").replaceAll("\n", "<br/>\n")],
  ])("survives if it %s", (_, change) => {
    expect(copyIn(change(markdown))).toEqual({ ...PLAN, isReworded: false });
  });

  it("is nothing once a letter or a piece is lost, and notices other words beside it", () => {
    expect(copyIn(markdown.replace(/(2\/\d:\n.{9})./, "$1"))).toBeNull();
    expect(copyIn(markdown.slice(0, markdown.lastIndexOf("harness-memory")))).toBeNull();
    expect(copyIn(markdown.replace("bash", "Perl"))).toEqual({ ...PLAN, isReworded: true });
  });
});

describe("in TAPD", () => {
  const markdown = "### Harness: planned\n\nNormalise first.";

  it("a record is its milestone's comment, whose words outlast it, and the index leaves the description as it was", async () => {
    const { site, url, open } = await onItem(tapdBackend, startTapd);
    const description = site.description(url);
    await open([{ name: PLAN.key, markdown }]).put([PLAN, INDEX]);
    await open().put([PLAN]);
    expect(site.comments(url)).toMatchObject([{ text: expect.stringMatching(/planned[^]*first[^]*harness-memory/) }]);
    expect(site.description(url)).toMatch(/people wrote[^]*Checkpoint[^]*Decisions[^]*TODOs[^]*Constraints[^]*Identif/);

    await open().remove([PLAN.key, INDEX.key]);
    expect(site.comments(url)).toHaveLength(1);
    expect(site.comments(url)[0].text).toMatch(/^Harness: planned\s*Normalise first.\s*harness:trace-1\/plan$/);
    expect(site.description(url)).toBe(description);
  });

  it("an entry that leaves and comes back has the comment that it had", async () => {
    const { site, url, open } = await onItem(tapdBackend, startTapd);
    await open().put([REVIEW, SNAPSHOT]);
    site.say(url, "Later");
    const before = site.comments(url);
    await open().remove(keysOf([REVIEW, SNAPSHOT]));
    expect(site.comments(url)[0].text).toMatch(/^Harness memory: review-1\s*harness:trace-1\/review-1$/);
    await open().put([REVIEW, SNAPSHOT]);
    expect(site.comments(url)).toEqual(before);
  });

  it.each([
    ["first line", /Harness memory index begins[^<]*/, {}],
    ["last line", /<p>Harness memory index ends.<\/p>/, STRIPS],
    ["two lines", /Harness memory index (begins|ends)[^<]*/g, {}],
  ])("an index that has lost its %s is no part of the story, but a person's words in it are", async (_, line, way) => {
    const { site, url, open } = await onItem(tapdBackend, startTapd, way);
    const { service } = await connectTo(site);
    await open().put([INDEX]);
    const damaged = `<p>Checkpoint</p>${site.description(url).replace(line, "")}<p>Below</p>`;
    const body = "Checkpoint\n\nWhat people wrote.\n\nBelow";
    site.edit(url, { html: damaged });
    expect([(await service.item(url)).body, sorted(await open().read([INDEX.key]))]).toEqual([body, [INDEX]]);
    await open().put([INDEX]);
    expect([(await service.item(url)).body, site.description(url).match(/Open TODOs/g).length]).toEqual([body, 1]);

    site.edit(url, { html: damaged.replace("</ul>", "<li>Mine too (plan)</li></ul>") });
    await open().put([INDEX]);
    const edited = (await service.item(url)).body;
    expect(edited).toMatch(/people wrote[^]*Mine too[^]*Below$/);
    expect(edited).not.toMatch(/H4sI|index (begins|ends)\. Edits/);
  });

  it("what the service cuts short is skipped, and the bare milestone is posted once", async () => {
    const { site, url, open } = await onItem(tapdBackend, startTapd);
    site.intercept = ({ when, body }) => {
      if (when === "before" && body.description) body.description = body.description.slice(0, 2000);
    };
    await open([{ name: PLAN.key, markdown }]).put([PLAN]);
    site.edit(url, { body: "Long. ".repeat(300) });
    await open().put([PLAN, INDEX]);

    expect(await open().read([PLAN.key, INDEX.key])).toEqual([]);
    expect(site.comments(url)).toMatchObject([{ text: expect.stringMatching(/first.\s*harness:trace-1\/plan$/) }]);
  });
});

describe("in iWiki", () => {
  it("no page is made twice after a lost reply, and a page that lost a part is no copy", async () => {
    const { site, open } = await inWiki({ losesParts: true });
    let drops = 1;
    site.intercept = ({ when, operation }) =>
      when === "after" && operation === "createDocument" && drops-- > 0 ? "drop" : undefined;
    await open().put([PLAN, REVIEW]);

    expect(site.pages.map(({ title }) => title.split(" ")[2])).toEqual([undefined, "index", "plan", "review-1"]);
    expect(sorted(await open().read([PLAN.key, REVIEW.key]))).toEqual([REVIEW]);
  });

  it("the config must give what the server does not tell", async () => {
    const put = async (placeIn) => (await inWiki({ tellsNoSpace: true }, placeIn)).open().put([REVIEW]);
    await expect(put()).rejects.toThrow("Set memory.wiki_space_id");
    await expect(put(({ space }) => ({ parent: space }))).rejects.toThrow("Set memory.wiki_parent to a page");
    await put(({ home, spaceId }) => ({ parent: home, spaceId }));
  });
});

describe("on GitHub", () => {
  it("no stranger's comment counts, and no quotation", async () => {
    const { github, open } = await onGitHub();
    await open().put([PLAN]);
    const [{ id, body }] = github.comments(1);
    github.deleteComment(id);
    github.addComment(1, body, { by: "stranger" });
    github.addComment(1, `Is this right?\n${body}`);

    expect(await open().read([PLAN.key])).toEqual([]);
  });

  it("one comment is made although the reply was lost, and none for a record that would be cut", async () => {
    const { github, open } = await onGitHub();
    failOnce(github, "issues/create-comment", "after", "drop");
    await open().put([REVIEW, recordEntry(aRecord({ detail: ["x".repeat(70_000)] }))]);

    expect(github.comments(1)).toHaveLength(1);
  });
});

it("reads a released folder's file that an editor saved with a BOM and CRLF, and passes over a damaged one", async () => {
  const dir = tempDir();
  writeFiles(dir, {
    "GH-1/trace-1/plan.json": `\uFEFF${JSON.stringify(RECORD, null, 2).replaceAll("\n", "\r\n")}`,
    "GH-1/trace-1/review-1.json": "{oops",
  });
  const releasedReceipt = createHash("sha256").update(JSON.stringify(RECORD)).digest("hex");

  expect((await folderBackend(dir, ID).read([PLAN.key, REVIEW.key])).map(digestOf)).toEqual([releasedReceipt]);
});

it("refuses a record of a kind that its role may not write", () => {
  expect(() => recordEntry({ ...RECORD, role: "executor" })).toThrow(/may not write/);
});
