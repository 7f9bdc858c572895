import { z } from "zod";
import { SCHEMA_VERSION } from "../../run/schema.js";
import { readIfUsable } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";

const PATH = "proposed-commands.json";
const MOST_ENTRIES = 20;

const rememberedSchema = z.looseObject({
  /** Null when the model had nothing better than the inferred commands. */
  proposal: z.object({ setup: z.string().nullable(), ci: z.string().nullable() }).nullable(),
  /** The steps that still failed with no failing test. No model is asked about them again. */
  broken: z.array(z.string()),
});
const documentSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  /** `key` is a digest of the inferred commands, so an entry ends when the repository changes how it is checked. */
  entries: z.array(rememberedSchema.extend({ key: z.string(), at: z.iso.datetime() })),
});

export type Remembered = z.infer<typeof rememberedSchema>;

export async function recallRepair(source: Pick<StateDraft, "document">, key: string): Promise<Remembered | null> {
  const document = await readIfUsable(source, PATH, documentSchema);
  return (document !== "later" && document?.entries.find((entry) => entry.key === key)) || null;
}

export async function rememberRepair(draft: StateDraft, key: string, found: Remembered): Promise<void> {
  const document = await readIfUsable(draft, PATH, documentSchema);
  if (document === "later") return;
  const others = document?.entries.filter((entry) => entry.key !== key) ?? [];
  const entries = [{ ...found, key, at: new Date().toISOString() }, ...others].slice(0, MOST_ENTRIES);
  draft.putDocument(PATH, { ...document, schema_version: SCHEMA_VERSION, entries });
}
