import { Failure } from "../../base/failure.js";
import { KNOWLEDGE_FOLDER, pageSchema, type KnowledgeEntry } from "../../memory/knowledge.js";
import { parseDocument } from "../../state/documents.js";
import { readFolder } from "../../state/objects.js";
import type { StateView } from "../../state/view.js";
import type { Host } from "./host.js";

/** The repository's lasting knowledge. A page that cannot be read is reported, and hides no other. */
export async function readKnowledge({ git, log }: Pick<Host, "git" | "log">, view: StateView) {
  if (view.commit === null) return [];
  return [...(await readFolder(git, view.commit, KNOWLEDGE_FOLDER))].flatMap(([path, bytes]): KnowledgeEntry[] => {
    try {
      return path.endsWith(".json") ? parseDocument(path, bytes, pageSchema).runs : [];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      log.warn(`Some past decisions are left out. ${error.message}`);
      return [];
    }
  });
}
