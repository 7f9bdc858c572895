import { expect, test } from "vitest";
import { READY, withIssue } from "./connect.js";

const PNG = Buffer.from("an image");

test.each([
  [{}, {}, ["owner", "colleague"]],
  [{}, { trusted: ["id-owner", "id-stranger", "id-app"] }, ["owner"]],
  [{}, { trusted: [] }, []],
  [{ givesDetails: false }, {}, ["owner", "colleague", "stranger", "app"]],
])("with %j and %j, the comments of %j are trusted", async (switches, settings, names) => {
  const { jira, service, url } = await withIssue(switches, settings);
  for (const by of ["owner", "colleague", "stranger", "app", null]) jira.say(url, "Do this", { by });
  const comments = await service.comments(url);
  expect(comments.filter(({ trusted }) => trusted).map(({ author }) => author)).toEqual(names);
});

test("a comment that an untrusted account edited is not trusted", async () => {
  const { jira, service, url } = await withIssue();
  jira.say(url, "Do this", { editor: jira.app });
  expect(await service.comments(url)).toMatchObject([{ author: "owner", trusted: false }]);
});

const STEPS = {
  labels: (jira, url, by) => jira.label(url, { by }),
  unlabels: (jira, url, by) => jira.unlabel(url, { by }),
  tags: (jira, url, by) => jira.label(url, { by, name: "bug" }),
  readies: (jira, url, by) => jira.setStatus(url, "Ready", { by }),
  edits: (jira, url, by) => jira.edit(url, { body: "Another body", by }),
  renames: (jira, url, by) => jira.edit(url, { title: "Another title", by }),
  attaches: (jira, url, by) => jira.attach(url, PNG, { by }),
  moves: (jira, url) => jira.move(url, "NEW"),
};

/** The last column is the step that vouches: 0 for the creation, 1 for the first step after it, or null for none. */
test.each([
  [{ createdWith: [READY] }, "owner tags", 0],
  [{ status: "Ready" }, "app tags", 0],
  [{ by: "stranger", createdWith: [READY] }, "owner tags", null],
  [{ by: "stranger", createdWith: [READY] }, "owner unlabels, owner labels", 2],
  [{ by: "stranger" }, "stranger edits, stranger attaches, owner labels, app tags, owner edits", 3],
  [{ by: "stranger" }, "owner labels, stranger renames", null],
  [{ by: "stranger" }, "owner labels, stranger attaches", null],
  [{ by: "stranger" }, "owner labels, stranger edits, owner edits", null],
  [{ by: "stranger" }, "owner labels, stranger edits, owner readies", 3],
  [{ createdWith: [READY] }, "owner unlabels, app labels", null],
  [{}, "owner labels, app readies", 1],
  [{}, "app readies", null],
  [{}, "colleague labels", null],
  [{}, "owner edits", 0],
  [{}, "app edits", null],
  [{ by: "stranger" }, "owner tags", null],
  [{}, "owner labels, owner moves", 1],
  [{}, "owner moves, owner labels", 2],
  [{ project: "TRIAGE" }, "owner labels, owner moves", 1],
])("an issue made with %j, then %s, is vouched for by step %s", async (fields, steps, vouching) => {
  const { jira, service } = await withIssue({}, { statuses: ["Ready"], trusted: ["id-owner"] });
  const url = jira.add(fields);
  for (const [by, step] of steps.split(", ").map((one) => one.split(" "))) STEPS[step](jira, url, by);
  const history = [jira.issue(url), ...jira.issue(url).changelog];
  expect(await service.vouchedAt(url)).toEqual(vouching === null ? null : new Date(history[vouching].created));
});

test("where Jira does not say what an issue was called, leaving a watched project takes a new label", async () => {
  const { jira, service, url } = await withIssue({ expandsChanges: null });
  const unwatched = jira.add({ label: READY, project: "TRIAGE" });
  expect(await service.vouchedAt(jira.move(url, "OPS"))).toBeNull();
  expect(await service.vouchedAt(jira.move(unwatched, "ENG"))).toBeInstanceOf(Date);
});

test("naming a trusted reporter vouches for nothing", async () => {
  const { jira, service } = await withIssue();
  const url = jira.add({ by: jira.app, createdWith: [READY] });
  jira.issue(url).reporter = jira.owner;
  expect(await service.vouchedAt(url)).toBeNull();
});

test("without its history, only an issue that never changed is vouched for", async () => {
  const { jira, service, url } = await withIssue({ refuses: ["read changelog"] });
  const unchanged = jira.add({ createdWith: [READY] });
  expect(await service.vouchedAt(unchanged)).toEqual(new Date(jira.issue(unchanged).created));
  jira.edit(unchanged, { body: "Another body", by: jira.app });
  expect([await service.vouchedAt(url), await service.vouchedAt(unchanged)]).toEqual([null, null]);
});
