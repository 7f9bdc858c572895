import { KNOWLEDGE_FOLDER, pageSchema, type KnowledgeEntry } from "../../memory/knowledge.js";
import { Failure } from "../../run/failure.js";
import { parseDocument } from "../../state/documents.js";
import { readFolder } from "../../state/read-folder.js";
import type { StateView } from "../../state/view.js";
import type { Host } from "./host.js";

/** What the runs that succeeded decided. A page that cannot be read is reported, and hides no other. */
export async function readKnowledge({ git, log }: Pick<Host, "git" | "log">, view: StateView) {
  if (view.commit === null) return [];
  return [...(await readFolder(git, view.commit, KNOWLEDGE_FOLDER))].flatMap(([path, bytes]): KnowledgeEntry[] => {
    try {
      return path.endsWith(".json") ? parseDocument(path, bytes, pageSchema).runs.filter(({ settled }) => settled) : [];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      log.warn(`Some past decisions are left out. ${error.message}`);
      return [];
    }
  });
}
