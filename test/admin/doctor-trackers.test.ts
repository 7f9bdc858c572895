import { describe, expect, test } from "vitest";
import { checkTracker } from "../../actions/lib/admin/doctor/trackers.js";
import { configSchema } from "../../actions/lib/config/schema.js";
import { hostFor, trackerConfig } from "../support/trackers/index.js";
import { startJira } from "../support/trackers/jira.js";
import { startLinear } from "../support/trackers/linear.js";
import { startTapd } from "../support/trackers/tapd.js";

const label = "harness-ready";

async function expectResults(site, own, ...lines) {
  const config = configSchema.parse({ tracker: trackerConfig(site, { watch: [site.place], ...own }) });
  const results = await checkTracker(hostFor(site), config, site.name);
  const said = results.map(({ status, detail, fix }) => `${status}: ${detail} ${fix ?? ""}`.trim());
  expect(said).toEqual(lines.map((line) => expect.stringMatching(line)));
}

describe.each([
  ["Jira", startJira, "ready", "ENGG", { refuses: ["read statuses"] }],
  ["Linear", (more) => startLinear({ pageSize: 50, ...more }), "todo", "ENGG", { forbids: ["states"] }],
  ["TAPD", startTapd, "可开工", "404", { basicCallsOnly: true }],
])("the doctor on %s", (_, start, status, wrongPlace, silent) => {
  test("passes a right config, and names the key that is wrong", async () => {
    const site = await start();
    site.add({ label });
    await expectResults(site, { statuses: [status], delivered_status: site.reviewStatus }, /^passed.*1 item in/);
    await expectResults(site, { watch: [wrongPlace] }, new RegExp(`^failed.*${wrongPlace}.*\\.watch`));
    await expectResults(site, { statuses: ["Redy"] }, /^failed.*"Redy".*\.statuses, use one of/);
    const choices = new RegExp(`^failed.*"Nope".*\\.delivered_status, use one of.*${site.reviewStatus}`);
    await expectResults(site, { delivered_status: "Nope" }, choices);
  });

  test("does not pass a status that it cannot look up", async () => {
    const site = await start(silent);
    site.add({ label });
    for (const watch of [[site.place], []])
      await expectResults(site, { watch, delivered_status: "Nope" }, /^passed/, /^unchecked.*"Nope"/);
  });
});

test("a proxy that lacks a call of Jira's leaves a project unchecked, and not missing", async () => {
  const jira = await startJira();
  const lacking = ({ pathname }) => ({ status: 404, body: { errorMessages: [`No route for ${pathname}`] } });
  jira.intercept = ({ operation, url }) => (operation === "read statuses" ? lacking(url) : undefined);
  await expectResults(jira, {}, /^passed: Jira takes the token, as bot\.$/, /^unchecked.*whether ENG exists/);
  await expectResults(jira, { statuses: ["Redy"] }, /^unchecked/, /^failed.*'redy'.*tracker\.jira\.statuses/);
});

test("the doctor says which items a sweep would skip, and why", async () => {
  const jira = await startJira();
  jira.add({ label });
  jira.label(jira.add(), { by: jira.stranger });
  await expectResults(jira, {}, /^passed/, /^warning.*no trusted person.*: JIRA-ENG-2\./);
  Object.assign(jira.switches, { refuses: ["read changelog"], refusesWith: 404 });
  await expectResults(jira, {}, /^failed: A sweep skips JIRA-ENG-1\. Jira did not give its history/);
});
