import { expect, it } from "vitest";
import { pathOf, putRecord, receiptsOn, recordsOn } from "../../../actions/lib/features/memory/on-state.js";
import { folderOf, indexPath, keyOf, packPath, receiptsPath } from "../../../actions/lib/features/memory/record.js";
import {
  issuesRemembered,
  memoryFile,
  memoryFiles,
  packMemory,
  unpackMemory,
} from "../../../actions/lib/features/memory/storage.js";
import { localPlace } from "../../state/places.js";
import { aRecord } from "./records.js";

const ID = "GH-1";
const PLAN = aRecord({ summary: "修复 \u2028 \\ $(id)", later_field: 1 });
const REVIEW = aRecord({ name: "review-1", kind: "review", role: "reviewer" });
const RECEIPTS = { "trace-0/plan": { in: "folder", sha256: "abc" } };

async function remembered() {
  const store = localPlace().open();
  const journal = {
    read: async () => recordsOn(await store.read(), ID),
    put: (records) => store.write("Add", (draft) => records.forEach((record) => putRecord(draft, record))),
  };
  await journal.put([PLAN, REVIEW]);
  await store.write("Index", (draft) => {
    draft.putDocument(indexPath(ID), { pending: ["a note"] });
    draft.putDocument(receiptsPath(ID), RECEIPTS);
  });
  const pack = () => store.write("Pack", (draft) => packMemory(draft, ID));
  const inFolder = async () => (await store.read()).filesUnder(folderOf(ID));
  return { store, journal, pack, inFolder };
}

it("reads a packed folder as it was, byte for byte", async () => {
  const { store, journal, pack, inFolder } = await remembered();
  const before = await inFolder();
  await pack();

  const view = await store.read();
  expect((await inFolder()).size).toBe(0);
  expect(await memoryFiles(view, ID)).toEqual(before);
  expect(await memoryFile(view, ID, indexPath(ID))).toEqual(before.get(indexPath(ID)));
  expect(await journal.read()).toEqual([PLAN, REVIEW]);
  expect(await receiptsOn(view, ID)).toEqual(RECEIPTS);
  expect(await issuesRemembered(view)).toEqual([ID]);
});

it("keeps a later run's records beside the packed ones, and through the next packing", async () => {
  const { store, journal, pack } = await remembered();
  await pack();
  const records = [{ ...PLAN, summary: "Changed" }, REVIEW, aRecord({ trace_id: "trace-2" })];
  await journal.put([records[0], records[2]]);
  expect(await journal.read()).toEqual(records);
  expect(await issuesRemembered(await store.read())).toEqual([ID]);

  await pack();
  expect(await journal.read()).toEqual(records);
});

it("removes a packed record, and only that", async () => {
  const { store, journal, pack } = await remembered();
  await pack();
  await store.write("Remove", async (draft) => {
    await unpackMemory(draft, ID);
    draft.remove(pathOf(ID, keyOf(PLAN)));
  });
  expect(await journal.read()).toEqual([REVIEW]);
  expect(await receiptsOn(await store.read(), ID)).toEqual(RECEIPTS);
});

it.each([pathOf(ID, keyOf(PLAN)), packPath(ID)])("packs nothing when %s is damaged", async (path) => {
  const { store, pack, inFolder } = await remembered();
  await store.write("Damage", (draft) => draft.putText(path, '{"summary": "cut o'));
  const before = await inFolder();
  await pack();
  expect(await inFolder()).toEqual(before);
  expect(String(await (await store.read()).file(path))).toBe('{"summary": "cut o');
});
