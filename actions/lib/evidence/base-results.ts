import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { clip } from "../base/text.js";
import type { Config } from "../config/schema.js";
import { isUnrunnable } from "../run/check-commands.js";
import { checkResultSchema, SCHEMA_VERSION, type CheckResult } from "../run/schema.js";
import type { Job } from "../runtime/run-writer.js";
import { readIfUsable } from "../state/documents.js";
import type { StateDraft } from "../state/draft.js";
import { failsWithoutTests, type CiRun } from "./ci-table.js";

const PATH = "base-results.json";
/** What no key can hold, such as a registry's packages or the date, changes a result too. */
const LIFE_MS = 24 * 3_600_000;
const MOST_RESULTS = 50;
const MOST_CI_RUNS = 10;
const LONGEST_TEXT = 2000;

const entrySchema = z.looseObject({
  /** Digests of the conditions that it ran under and of the whole command, which `result` may have cut short. */
  conditions: z.string(),
  command: z.string(),
  issue_id: z.string(),
  at: z.iso.datetime(),
  result: checkResultSchema,
  /** For CI: each step's and each test's result, packed. */
  ci_run: z.string().optional(),
});
const texts = z.array(z.string());
const testsSchema = z.array(z.tuple([z.string(), z.enum(["passed", "failed", "skipped"])]));
const ciRunSchema = z.object({
  flaky: texts,
  steps: z.array(
    z.object({
      step: z.object({ context: texts, command: z.string() }),
      exitCode: z.number().nullable(),
      timedOut: z.boolean(),
      durationMs: z.number(),
      output: z.string(),
      results: z.object({ tests: testsSchema.transform((tests) => new Map(tests)), errors: texts }).nullable(),
    }),
  ),
});
const documentSchema = z.looseObject({ schema_version: z.literal(SCHEMA_VERSION), results: z.array(entrySchema) });
type Entry = z.infer<typeof entrySchema>;

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** All that decides a command's result on `tree`. GitHub names its runners' image, and so their toolchains. */
function conditionsOf({ config, commands, host: { env } }: Job, tree: string): string {
  const { setup, prepare, sandbox, ci, agents } = config;
  const limits = [ci.timeout_ms, ci.retries, agents.executor.command_timeout_ms];
  const machine = [process.platform, process.arch, env.ImageOS, env.ImageVersion, env.PATH];
  return digest([
    tree,
    setup,
    commands?.setup,
    commands?.toolchains,
    prepare,
    sandbox,
    ci.env,
    ci.reports,
    limits,
    machine,
  ]);
}

const isSealed = ({ sandbox }: Config) =>
  sandbox.mode === "bubblewrap" && !sandbox.network && sandbox.ports.length === 0;

/** A failure is kept only when it can be laid to the tree, since a person may mend any other cause. */
function isLasting({ passed, timed_out, exit_code }: CheckResult, config: Config): boolean {
  return passed || (isSealed(config) && !timed_out && exit_code !== null && !isUnrunnable(exit_code));
}

/** Thousands of tests' names shrink to a tenth. */
function pack(run: CiRun, { host }: Job): string {
  const steps = run.steps.map(({ results, output, ...rest }) => ({
    ...rest,
    output: clip(host.secrets.redact(output), LONGEST_TEXT),
    results: results && { ...results, tests: [...results.tests] },
  }));
  return gzipSync(JSON.stringify(host.secrets.redactAll({ ...run, steps }))).toString("base64");
}

function unpack(packed: string): CiRun | null {
  try {
    return ciRunSchema.parse(JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()));
  } catch {
    return null;
  }
}

/** Null for a later release's document. */
async function readFrom(source: Pick<StateDraft, "document">): Promise<z.infer<typeof documentSchema> | null> {
  const found = await readIfUsable(source, PATH, documentSchema);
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
function keep(job: Job, tree: string, results: { result: CheckResult; lasts: boolean; ci_run?: string }[]): void {
  const conditions = conditionsOf(job, tree);
  const cut = (text: string) => clip(job.host.secrets.redact(text), LONGEST_TEXT);
  const measured = results
    .filter(({ lasts }) => lasts)
    .map(({ result, ci_run }) => ({
      conditions,
      command: digest(result.command),
      issue_id: job.run.issue_id,
      at: new Date().toISOString(),
      result: { ...result, command: cut(result.command), output: cut(result.output) },
      ci_run,
    }));
  const commands = results.map(({ result }) => digest(result.command));
  const isHere = (entry: Entry) => entry.conditions === conditions;
  const isReplaced = (entry: Entry) => isHere(entry) && commands.includes(entry.command);
  rewriteLater(job, (entries) => {
    const all = [...measured, ...entries.filter((old) => !isReplaced(old))];
    const surplus = all
      .filter(({ ci_run }) => ci_run)
      .sort((a, b) => b.at.localeCompare(a.at))
      .slice(MOST_CI_RUNS);
    return all
      .filter((entry) => !surplus.includes(entry))
      .sort((a, b) => Number(isHere(b)) - Number(isHere(a)) || b.result.duration_ms - a.result.duration_ms)
      .slice(0, MOST_RESULTS);
  });
}

export function keepBaseResults(job: Job, tree: string, results: CheckResult[]): void {
  keep(
    job,
    tree,
    results.map((result) => ({ result, lasts: isLasting(result, job.config) })),
  );
}

/** A CI that runs no test stops the run, so it is always measured again. */
export function keepBaseCi(job: Job, result: CheckResult, run: CiRun): void {
  const lasts = result.passed || (isSealed(job.config) && !failsWithoutTests(run));
  keep(job, result.tree, [{ result, lasts, ci_run: pack(run, job) }]);
}

export async function keptBaseCi(job: Job, tree: string, command: string): Promise<CiRun | null> {
  const packed = (await entriesOn(job, tree)).find((entry) => entry.command === digest(command))?.ci_run;
  return packed === undefined ? null : unpack(packed);
}

/** When no fix turns the checks green, the base may have gone red since it was measured. The next run finds out. */
export async function forgetBaseResults(job: Job): Promise<void> {
  const tree = await job.host.git.treeOf(job.run.base_commit);
  rewriteLater(job, (entries) => entries.filter(({ result }) => result.tree !== tree));
}
