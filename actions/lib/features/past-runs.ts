import { Failure } from "../base/failure.js";
import type { Log } from "../report/log.js";
import { runSchema, type Run } from "../run/schema.js";
import { parseDocument, type DocumentSchema } from "../state/documents.js";
import type { StateView } from "../state/view.js";

/** The documents in a folder of the state branch. A damaged one is reported and skipped. */
export async function documentsIn<T>(
  view: StateView,
  folder: string,
  schema: DocumentSchema<T>,
  warn: (problem: string) => void,
): Promise<T[]> {
  return [...(await view.filesUnder(folder))].flatMap(([path, bytes]) => {
    try {
      return path.endsWith(".json") ? [parseDocument(path, bytes, schema)] : [];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      warn(error.message);
      return [];
    }
  });
}

/** The current runs, and then the archived ones, a month at a time from the newest until there are `enough`. */
export async function pastRuns(view: StateView, log: Log, enough = Infinity): Promise<Run[]> {
  const runs = await view.allRuns();
  for (const month of (await view.list("archive")).reverse()) {
    if (runs.length >= enough) break;
    runs.push(...(await documentsIn(view, `archive/${month}`, runSchema, (problem) => log.warn(problem))));
  }
  return runs;
}
