import { rm } from "node:fs/promises";
import { join } from "node:path";
import { readText, writeText } from "../../../base/text-files.js";
import { entryOf, fileText, partOf, recordsAmong } from "../entry.js";
import type { Backend } from "./backend.js";

export function folderBackend(folder: string, id: string): Backend {
  const pathOf = (key: string) => join(folder, id, `${key}.${partOf(key) === "snapshot" ? "md" : "json"}`);
  return {
    async read(keys) {
      const copies = [];
      for (const key of keys) {
        const entry = entryOf(partOf(key), await readText(pathOf(key)));
        if (entry?.key === key && recordsAmong([entry]).every(({ issue_id }) => issue_id === id)) copies.push(entry);
      }
      return copies;
    },
    async put(entries) {
      for (const entry of entries) await writeText(pathOf(entry.key), fileText(entry));
    },
    async remove(keys) {
      for (const key of keys) await rm(pathOf(key), { force: true });
    },
  };
}
