import { expect, test } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { priorityAskedBy, readyRequests } from "../../../actions/lib/features/queue/requests.js";
import { connectTo, hostFor, trackerConfig } from "../../support/trackers/index.js";
import { startJira } from "../../support/trackers/jira.js";
import { startLinear } from "../../support/trackers/linear.js";
import { startTapd } from "../../support/trackers/tapd.js";

const named = (...names) => names.map((priority) => ({ priority }));

test.each([
  ["Jira", startJira, named("Highest", "High", "Medium", "Lowest")],
  ["Linear", startLinear, named(1, 2, 3, 4)],
  ["TAPD", startTapd, [{ kind: "bug", priority: "紧急" }, ...named("高", "Middle", "Nice To Have")]],
  ["an older TAPD", startTapd, ["urgent", "4", "3", "insignificant"].map((oldPriority) => ({ oldPriority }))],
])("the priority field of %s orders the queue, and does nothing else", async (_, start, items) => {
  const site = await start();
  const { tracker, settings } = await connectTo(site, { labels: ["Highest", "Urgent", "紧急"] });
  const issues = await Promise.all([...items, {}].map((one) => tracker.named(site.add({ body: "Text", ...one }))));
  const priorities = issues.map((issue) => priorityAskedBy({ issue }, configSchema.parse({})));
  expect(priorities).toEqual(["critical", "high", "normal", "low", "normal"]);
  expect(issues).toMatchObject(Array(5).fill({ body: "Text", labels: [] }));
  expect((await tracker.ready(settings)).issues).toEqual([]);
});

test.each([
  ["Jira", () => startJira({ refuses: ["read changelog"], refusesWith: 404 })],
  ["Linear", () => startLinear({ forbids: ["history"] })],
])("an item whose history %s refuses is skipped for that reason", async (title, start) => {
  const site = await start();
  const issue = await (await connectTo(site)).tracker.named(site.add({ label: "harness-ready" }));
  const said = [];
  const log = { info: (line) => said.push(line), warn: (line) => said.push(line) };
  const host = { ...hostFor(site), log, store: { read: () => ({ runOrArchived: () => null }) } };
  const config = configSchema.parse({ tracker: trackerConfig(site) });
  expect(await readyRequests(host, [issue], config, "adopt_edits")).toEqual([]);
  expect(said).toEqual([expect.stringContaining(`${issue.id} is skipped. ${title} did not give its history`)]);
});
