import { expect, test } from "vitest";
import { READY, withIssue } from "./connect.js";

const EVERYONE = ["ann", "bob", "guest", "app", "former", "slack", "automation"];

test.each([
  { trusted: undefined, expected: ["ann", "bob"] },
  { trusted: ["BOB@acme.test", "guest@acme.test"], expected: ["bob"] },
  { trusted: [], expected: [] },
])("with trusted: $trusted, the comments and labels of $expected count", async ({ trusted, expected }) => {
  const { linear, url, service } = await withIssue({}, { trusted });
  const vouchers = [];
  for (const by of EVERYONE) {
    linear.say(url, by, { by });
    linear.unlabel(url);
    linear.label(url, { by });
    if (await service.vouchedAt(url)) vouchers.push(by);
  }
  const believed = (await service.comments(url)).filter((one) => one.trusted).map(({ body }) => body);
  expect({ believed, vouchers }).toEqual({ believed: expected, vouchers: expected });
});

test("a label with no entry in the history is its issue's creator's", async () => {
  const { linear, service } = await withIssue();
  const vouchers = [];
  for (const by of EVERYONE) {
    const url = linear.add({ by });
    linear.issue(url).labels.push({ name: READY });
    if (await service.vouchedAt(url)) vouchers.push(by);
  }
  expect(vouchers).toEqual(["ann", "bob"]);
  const asked = linear.add({ label: READY });
  linear.issue(asked).integrationSourceType = "slackAsks";
  expect(await service.vouchedAt(asked)).toBeNull();
});

test.each([true, false])("labelling again is a later request (creation is logged: %s)", async (logsCreation) => {
  const { linear, url, service } = await withIssue({ logsCreation, newestFirst: logsCreation });
  const first = await service.vouchedAt(url);
  expect(first).toBeInstanceOf(Date);
  linear.edit(url, { title: "New", body: "New", by: "bob" });
  linear.label(url, { name: "bug", by: "guest" });
  expect(await service.vouchedAt(url)).toEqual(first);
  linear.unlabel(url);
  linear.label(url);
  expect((await service.vouchedAt(url)) > first).toBe(true);
});

test.each([
  { change: { title: "New", by: "guest" } },
  { change: { body: "New", by: "slack" } },
  { change: { body: "New", by: "automation" } },
  { change: { body: "New", by: "guest" }, omits: ["descriptionUpdatedBy"] },
])("the edit $change takes a new label, whoever edits next", async ({ change, omits = [] }) => {
  const { linear, url, service } = await withIssue({ omits });
  linear.edit(url, change);
  linear.edit(url, { body: "Newer" });
  expect(await service.vouchedAt(url)).toBeNull();
  linear.unlabel(url);
  linear.label(url);
  expect(await service.vouchedAt(url)).toBeInstanceOf(Date);
});

test("a guest's edit counts when Linear adds it to a member's entry from before the label", async () => {
  const { linear, service } = await withIssue();
  const url = linear.add();
  linear.edit(url, { body: "New" });
  linear.label(url);
  const [entry] = linear.issue(url).history;
  entry.descriptionUpdatedBy.push(linear.people.guest);
  expect(await service.vouchedAt(url)).toBeInstanceOf(Date);
  entry.updatedAt = new Date(Date.now() + 60_000).toISOString();
  expect(await service.vouchedAt(url)).toBeNull();
});

test("a ready status counts if a trusted person was the last to set it", async () => {
  const { linear, service } = await withIssue({}, { statuses: ["Todo"] });
  const url = linear.add({ by: "guest" });
  linear.setStatus(url, "Todo");
  expect(await service.vouchedAt(url)).toBeInstanceOf(Date);
  linear.setStatus(url, "Backlog", { by: "guest" });
  linear.setStatus(url, "Todo", { by: "guest" });
  expect(await service.vouchedAt(url)).toBeNull();
});

test("an issue that is not ready is vouched for while only trusted people wrote it", async () => {
  const { linear, service } = await withIssue();
  const url = linear.add();
  linear.edit(url, { body: "New", by: "bob" });
  expect(await service.vouchedAt(url)).toEqual(new Date(linear.issue(url).createdAt));
  linear.edit(url, { body: "Newer", by: "guest" });
  expect([await service.vouchedAt(url), await service.vouchedAt(linear.add({ by: "guest" }))]).toEqual([null, null]);
});

test.each([{ forbids: ["history"] }, { omits: ["history"] }])("nobody vouches when Linear %j", async (switches) => {
  const { url, service } = await withIssue(switches);
  expect(await service.vouchedAt(url)).toBeNull();
});
