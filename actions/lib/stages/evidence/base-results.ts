import { createHash } from "node:crypto";
import { z } from "zod";
import type { Config } from "../../config/schema.js";
import { clip } from "../../run/clip.js";
import { Failure } from "../../run/failure.js";
import { checkResultSchema, SCHEMA_VERSION, type CheckResult } from "../../run/schema.js";
import { isUnrunnable } from "../../run/unrunnable.js";
import { DamagedDocument } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";
import type { Job } from "../job/job.js";

const PATH = "base-results.json";
/** What no key can hold, such as a registry's packages or the date, changes a result too. */
const LIFE_MS = 24 * 3_600_000;
const MOST_RESULTS = 50;
const LONGEST_TEXT = 2000;

const entrySchema = z.looseObject({
  /** Digests of the conditions that it ran under and of the whole command, which `result` may have cut short. */
  conditions: z.string(),
  command: z.string(),
  issue_id: z.string(),
  at: z.iso.datetime(),
  result: checkResultSchema,
});
const documentSchema = z.looseObject({ schema_version: z.literal(SCHEMA_VERSION), results: z.array(entrySchema) });
type Entry = z.infer<typeof entrySchema>;

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** All that decides a command's result on `tree`. GitHub names its runners' image, and so their toolchains. */
function conditionsOf({ config, host: { env } }: Job, tree: string): string {
  const { setup, prepare, sandbox, ci, agents } = config;
  const limits = [ci.timeout_ms, ci.retries, agents.executor.command_timeout_ms];
  const machine = [process.platform, process.arch, env.ImageOS, env.ImageVersion, env.PATH];
  return digest([tree, setup, prepare, sandbox, ci.env, limits, machine]);
}

/** A failure is kept only when it can be laid to the tree, since a person may mend any other cause. */
function isLasting({ passed, timed_out, exit_code }: CheckResult, { sandbox }: Config): boolean {
  if (passed) return true;
  const isSealed = sandbox.mode === "bubblewrap" && !sandbox.network && sandbox.ports.length === 0;
  return isSealed && !timed_out && exit_code !== null && !isUnrunnable(exit_code);
}

/** The document only saves time, so a damaged one counts as empty. Null for a later release's, which is left alone. */
async function readFrom(source: Pick<StateDraft, "document">): Promise<z.infer<typeof documentSchema> | null> {
  const found = await source.document(PATH, documentSchema).catch((error: unknown) => {
    if (error instanceof DamagedDocument) return null;
    if (error instanceof Failure && error.code === "state") return "later" as const;
    throw error;
  });
  if (found === "later") return null;
  const isFresh = ({ at }: Entry) => Math.abs(Date.now() - Date.parse(at)) < LIFE_MS;
  return { ...found, schema_version: SCHEMA_VERSION, results: found?.results.filter(isFresh) ?? [] };
}

function rewriteLater(job: Job, change: (entries: Entry[]) => Entry[]): void {
  job.claim.defer(async (_, draft) => {
    const document = await readFrom(draft);
    if (document) draft.putDocument(PATH, { ...document, results: change(document.results) });
  });
}

async function entriesOn(job: Job, tree: string): Promise<Entry[]> {
  const document = await job.once("base results", async () => readFrom(await job.host.store.lastSeen()));
  const conditions = conditionsOf(job, tree);
  return document?.results.filter((entry) => entry.conditions === conditions) ?? [];
}

/** What earlier runs measured on a base's tree, each result marked with where it comes from. */
export async function baseResults(job: Job, tree: string, commands: string[]): Promise<CheckResult[]> {
  const entries = await entriesOn(job, tree);
  return commands.flatMap((command) => {
    const wanted = digest(command);
    const entry = entries.find((each) => each.command === wanted);
    return entry ? { ...entry.result, command, reused_from: { issue_id: entry.issue_id, at: entry.at } } : [];
  });
}

/** No command runs on a base whose setup fails, so any result shows that it worked. */
export async function setupIsProven(job: Job): Promise<boolean> {
  return (await entriesOn(job, await job.host.git.treeOf(job.run.base_commit))).length > 0;
}

/** Has results on a base's tree travel with the next write. When room is short, this base's stay, then the slowest. */
export function keepBaseResults(job: Job, tree: string, results: CheckResult[]): void {
  const conditions = conditionsOf(job, tree);
  const cut = (text: string) => clip(job.host.secrets.redact(text), LONGEST_TEXT);
  const measured = results.map((result) => ({
    conditions,
    command: digest(result.command),
    issue_id: job.run.issue_id,
    at: new Date().toISOString(),
    result: { ...result, command: cut(result.command), output: cut(result.output) },
  }));
  const isHere = (entry: Entry) => entry.conditions === conditions;
  const isReplaced = (entry: Entry) => isHere(entry) && measured.some(({ command }) => command === entry.command);
  rewriteLater(job, (entries) =>
    [...measured.filter(({ result }) => isLasting(result, job.config)), ...entries.filter((old) => !isReplaced(old))]
      .sort((a, b) => Number(isHere(b)) - Number(isHere(a)) || b.result.duration_ms - a.result.duration_ms)
      .slice(0, MOST_RESULTS),
  );
}

/** When no fix turns the checks green, the base may have gone red since it was measured. The next run finds out. */
export async function forgetBaseResults(job: Job): Promise<void> {
  const tree = await job.host.git.treeOf(job.run.base_commit);
  rewriteLater(job, (entries) => entries.filter(({ result }) => result.tree !== tree));
}
