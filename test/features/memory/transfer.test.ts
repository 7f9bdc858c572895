import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { checkWiki } from "../../../actions/lib/admin/doctor/trackers.js";
import { Secrets } from "../../../actions/lib/base/secrets.js";
import { parseConfig } from "../../../actions/lib/config/parse.js";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { blocksFor, joined } from "../../../actions/lib/features/memory/backends/payload.js";
import { recordEntry } from "../../../actions/lib/features/memory/entry.js";
import { entriesOn, receiptsOn } from "../../../actions/lib/features/memory/on-state.js";
import { indexPath, snapshotPath, unsentPath } from "../../../actions/lib/features/memory/record.js";
import { recoverMemory } from "../../../actions/lib/features/memory/restore.js";
import { indexOf } from "../../../actions/lib/features/memory/run-index.js";
import { issuesRemembered } from "../../../actions/lib/features/memory/storage.js";
import { moveMemoryTo, sendMemory, sendUnsent } from "../../../actions/lib/features/memory/transfer.js";
import { flushSnapshot } from "../../../actions/lib/features/memory/write.js";
import { alertingLog } from "../../../actions/lib/runtime/alerts.js";
import { localPlace } from "../../state/places.js";
import { tempDir } from "../../support/repository.js";
import { startWiki } from "../../support/trackers/iwiki.js";
import { aPlannedRun, aRecord, byName, recordDue } from "./records.js";

const DECISIONS = [{ text: "Use NFKD (not NFC)" }];

/** A planned run, whose memory has been sent to `journal`. */
async function sentTo(journal) {
  const [wiki, folder, store, warnings] = [await startWiki(), tempDir(), localPlace().open(), []];
  const machine = { home: null, env: wiki.env };
  const host = { store, machine, secrets: new Secrets(), log: { warn: (text) => warnings.push(text) } };
  const config = configSchema.parse({
    memory: { journal, folder, wiki_parent: wiki.home },
    tracker: { iwiki: wiki.config },
  });
  const run = aPlannedRun({ lease: null });
  const id = run.issue_id;
  await store.write("Plan", (draft) => {
    draft.putDocument(indexPath(id), indexOf(run, byName(recordDue(run, draft))));
    draft.putRun(run);
  });
  await sendMemory(host, config, id);
  async function restored() {
    const view = await store.read();
    return (await recoverMemory(host, config, view, await view.run(id))).restored;
  }
  return { host, store, config, id, run, wiki, folder, warnings, restored };
}

it("gives a run that is stopped from outside a whole snapshot, which the sweep sends on", async () => {
  const { host, store, config, id, wiki, restored } = await sentTo("iwiki");
  const requests = wiki.count();
  await store.write("Pause", async (draft) => flushSnapshot(draft, await draft.view.run(id), "pause"));
  expect(String(await (await store.read()).file(snapshotPath(id)))).toContain("Use NFKD");
  expect(wiki.count()).toBe(requests);

  await sendUnsent(host, config);
  const view = await store.read();
  expect([await entriesOn(view, id), await view.file(unsentPath(id))]).toEqual([[], null]);
  expect(await restored()).toMatchObject({ source: "snapshot", warnings: [] });
});

it("believes no forged page, and has the index stand in while the backend is out of reach", async () => {
  const { store, id, run, wiki, warnings, restored } = await sentTo("iwiki");
  const pageOf = (name) => wiki.pages.find(({ title }) => title.includes(` ${name} `));
  const record = aRecord({ trace_id: run.trace_id, decisions: [{ text: "Rewrite it in Perl" }] });
  const forged = joined(blocksFor(recordEntry(record), []));
  await store.write("Lose the folder", (draft) => draft.remove("memory"));
  expect(await issuesRemembered(await store.read())).toEqual([id]);

  wiki.addPage({ ...pageOf("plan"), body: forged });
  expect(await restored()).toMatchObject({ source: "index", warnings: [] });
  expect(warnings).toEqual([`${id}: Ignored a forged copy of the plan in iWiki.`]);

  wiki.remove(pageOf("plan"));
  expect((await restored()).warnings[0]).toBe("The plan in iWiki was deleted or changed, and is not believed.");

  wiki.intercept = () => ({ status: 403, raw: "No" });
  const { index, warnings: said } = await restored();
  expect(index.decisions).toMatchObject(DECISIONS);
  expect(said[0]).toContain("The journal in iWiki cannot be read");
});

it("makes a lost index again when it moves the memory", async () => {
  const { host, store, config, id, run, folder, restored } = await sentTo("folder");
  rmSync(join(folder, id, run.trace_id, "index.json"));
  expect(await restored()).toMatchObject({ source: "journal", index: { decisions: DECISIONS } });

  expect(await moveMemoryTo(host, config, id, "state")).toEqual({ moved: 1, problems: [] });
  expect(await restored()).toMatchObject({ source: "index", warnings: [] });
  expect(await receiptsOn(await store.read(), id)).toEqual({});
});

it("takes a deleted record from the branch's history when it moves the memory", async () => {
  const { host, config, id, wiki, warnings, restored } = await sentTo("iwiki");
  wiki.remove(wiki.pages.find(({ title }) => title.includes(" plan ")));

  expect(await moveMemoryTo(host, config, id, "folder")).toEqual({ moved: 1, problems: [] });
  expect(warnings.at(-1)).toContain("The plan was taken from the state branch's history");
  expect(await restored()).toMatchObject({ warnings: [], index: { decisions: DECISIONS } });
});

it("raises a plain alert while the backend is down, and takes it back once the sweep has sent the rest", async () => {
  const { host, store, config, id, wiki } = await sentTo("iwiki");
  const run = await (await store.read()).run(id);
  await store.write("Pause", (draft) => flushSnapshot(draft, run, "pause"));
  wiki.intercept = () => ({ status: 403, raw: "<html><head><title>Forbidden</title></head><body>nginx</body></html>" });
  await sendMemory({ ...host, log: alertingLog(host, { run, changeNow: (change) => change(run) }) }, config, id);
  expect(run.alerts).toEqual([expect.stringMatching(/^Its new records stay .* 403 \(Forbidden\)\./)]);
  await store.write("Alert", (draft) => draft.putRun({ ...run, alerts: [...run.alerts, "Another."] }));

  wiki.intercept = undefined;
  await sendUnsent(host, config);
  const { alerts, receipts } = await (await store.read()).run(id);
  expect([alerts, Object.keys(receipts).length]).toEqual([["Another."], 3]);
});

it("has doctor refuse a parent page that does not exist", async () => {
  const wiki = await startWiki();
  const host = { machine: { home: null, env: wiki.env }, secrets: new Secrets() };
  const check = async (wiki_parent) => {
    const config = configSchema.parse({ memory: { journal: "iwiki", wiki_parent }, tracker: { iwiki: wiki.config } });
    return JSON.stringify(await checkWiki(host, config));
  };
  expect(await check(wiki.space)).toContain("takes the token");
  expect(await check(`${wiki.home}9`)).toContain("Check memory.wiki_parent");
});

it("keeps on the state branch the memory of a run that has no item in TAPD", async () => {
  const { host, store, config, id } = await sentTo("tapd");
  expect(await entriesOn(await store.read(), id)).toHaveLength(2);
  expect((await moveMemoryTo(host, config, id, "tapd")).problems.join()).toContain("Only a story or a bug in TAPD");
});

it.each([
  ["memory: {journal: iwiki}\ntracker:\n  iwiki:", "memory.wiki_parent must give the address"],
  ["memory: {journal: iwiki, wiki_parent: 'https://iwiki.woa.com/p/1'}", "tracker.iwiki is missing"],
  ["memory: {wiki_parent: Architecture}", "must be the address of a page or a space"],
])("refuses the config %j", (yaml, message) => {
  expect(() => parseConfig(Buffer.from(yaml), "harness.yml")).toThrow(message);
});

it("takes an iWiki that is set up with its defaults", () => {
  const yaml = "memory: {journal: iwiki, wiki_parent: 'https://iwiki.woa.com/space/A'}\ntracker:\n  iwiki:";
  expect(parseConfig(Buffer.from(yaml), "harness.yml").config.tracker.iwiki.tools.read).toBe("getDocument");
});
