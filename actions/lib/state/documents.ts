import { z } from "zod";
import { Failure, messageOf } from "../base/failure.js";
import { STATE_BRANCH } from "../run/names.js";
import { runSchema, SCHEMA_VERSION, type Run } from "../run/schema.js";

export const QUEUE_PATH = "active.json";
export const runPath = (id: string) => `runs/${id}.json`;
export const archivePath = (month: string, id: string) => `archive/${month}/${id}.json`;

export type DocumentSchema<T> = Pick<z.ZodType<T>, "safeParse">;

/**
 * The run schema, plus a check that the run has this id: a run stored under another id would be written back to the
 * wrong file. Zod compiles each schema on first use, so a schema for the id is built only when the check has failed, to
 * word the error.
 */
export function schemaOfRun(id: string): DocumentSchema<Run> {
  const isNamed = (run: Run) => run.issue_id === id;
  return {
    safeParse(json) {
      const parsed = runSchema.safeParse(json);
      if (!parsed.success || isNamed(parsed.data)) return parsed;
      return runSchema.refine(isNamed, { path: ["issue_id"], error: `Expected "${id}"` }).safeParse(json);
    },
  };
}

export class DamagedDocument extends Failure {
  constructor(
    path: string,
    readonly detail: string,
  ) {
    super(
      "state",
      `${path} on the ${STATE_BRANCH} branch is damaged. Restore it from the branch's history.\n\n${detail}`,
    );
  }
}

const newerSchema = z.object({ schema_version: z.number().gt(SCHEMA_VERSION) });

export function parseDocument<T>(path: string, bytes: Buffer, schema: DocumentSchema<T>): T {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new DamagedDocument(path, messageOf(error));
  }
  const version = newerSchema.safeParse(json).data?.schema_version;
  if (version !== undefined) {
    const found = `${path} has schema_version ${version}, and this release of Harness reads ${SCHEMA_VERSION}.`;
    throw new Failure("state", `${found} Upgrade Harness; the file was left as it is.`);
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw new DamagedDocument(path, z.prettifyError(parsed.error));
  return parsed.data;
}

/**
 * Reads a document that is only a cache. A damaged one counts as missing. One written by a later release returns
 * "later", and the caller must leave it alone.
 */
export function readIfUsable<T>(
  source: { document<Own>(path: string, schema: DocumentSchema<Own>): Promise<Own | null> },
  path: string,
  schema: DocumentSchema<T>,
): Promise<T | null | "later"> {
  return source.document(path, schema).catch((error: unknown) => {
    if (error instanceof DamagedDocument) return null;
    if (error instanceof Failure && error.code === "state") return "later" as const;
    throw error;
  });
}
