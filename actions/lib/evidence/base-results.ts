import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
import { DAY_MS } from "../base/waits.js";
import type { Config } from "../config/schema.js";
import type { Git } from "../git/git.js";
import type { Log } from "../report/log.js";
import { isUnrunnable, type Commands } from "../run/check-commands.js";
import { checkResultSchema, SCHEMA_VERSION, type CheckResult } from "../run/schema.js";
import type { Claim } from "../state/claim.js";
import { readIfUsable } from "../state/documents.js";
import type { StateDraft } from "../state/draft.js";
import type { StateStore } from "../state/store.js";
import type { Workspaces } from "../workspace/workspaces.js";
import { failsWithoutTests, type CiRun } from "./ci-table.js";

const PATH = "base-results.json";
/** Results expire, because they also depend on things that no key covers, such as a registry's packages or the date. */
const MAX_AGE_MS = DAY_MS;
const MAX_RESULTS = 50;
const MAX_CI_RUNS = 10;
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

const isIsolated = ({ sandbox }: Config) =>
  sandbox.mode === "bubblewrap" && !sandbox.network && sandbox.ports.length === 0;

/** A failure is reused only when the tree must have caused it, since a person may fix any other cause. */
function isReusable({ passed, timed_out, exit_code }: CheckResult, config: Config): boolean {
  return passed || (isIsolated(config) && !timed_out && exit_code !== null && !isUnrunnable(exit_code));
}

/** Compressed, because thousands of test names shrink to a tenth of their size. */
function pack(run: CiRun, secrets: Secrets): string {
  const steps = run.steps.map(({ results, output, ...rest }) => ({
    ...rest,
    output: clip(secrets.redact(output), LONGEST_TEXT),
    results: results && { ...results, tests: [...results.tests] },
  }));
  return gzipSync(JSON.stringify(secrets.redactAll({ ...run, steps }))).toString("base64");
}

function unpack(packed: string): CiRun | null {
  try {
    return ciRunSchema.parse(JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()));
  } catch {
    return null;
  }
}

/** Null when a later release of Harness wrote the document. */
async function readFrom(source: Pick<StateDraft, "document">): Promise<z.infer<typeof documentSchema> | null> {
  const found = await readIfUsable(source, PATH, documentSchema);
  if (found === "later") return null;
  const isFresh = ({ at }: Entry) => Math.abs(Date.now() - Date.parse(at)) < MAX_AGE_MS;
  return { ...found, schema_version: SCHEMA_VERSION, results: found?.results.filter(isFresh) ?? [] };
}

export interface CheckContext {
  config: Config;
  git: Git;
  env: NodeJS.ProcessEnv;
  log: Log;
  secrets: Secrets;
  store: Pick<StateStore, "lastSeen">;
  writer: Pick<Claim, "run" | "withNextSave">;
  workspaces: { readonly commands: Commands | null; forBase(baseCommit?: string): Promise<Workspaces> };
}

/**
 * Results measured on a base, kept on the state branch for later jobs and runs. Changes are stored with the next save.
 */
export class BaseResults {
  private readonly stored = once(async () => readFrom(await this.context.store.lastSeen()));

  constructor(private readonly context: CheckContext) {}

  /** Each result is marked with the run that it comes from. */
  async resultsOf(tree: string, commands: string[]): Promise<CheckResult[]> {
    const entries = await this.entriesOn(tree);
    return commands.flatMap((command) => {
      const wanted = digest(command);
      const entry = entries.find((each) => each.command === wanted);
      return entry ? { ...entry.result, command, reused_from: { issue_id: entry.issue_id, at: entry.at } } : [];
    });
  }

  async ciOf(tree: string, command: string): Promise<CiRun | null> {
    const packed = (await this.entriesOn(tree)).find((entry) => entry.command === digest(command))?.ci_run;
    return packed === undefined ? null : unpack(packed);
  }

  /** No command runs on a base whose setup fails, so any result shows that it worked. */
  async provesSetup(): Promise<boolean> {
    return (await this.entriesOn(await this.baseTree())).length > 0;
  }

  keepResults(tree: string, results: CheckResult[]): void {
    const entries = results.map((result) => ({ result, reusable: isReusable(result, this.context.config) }));
    this.keep(tree, entries);
  }

  /** A CI that runs no test stops the run, so it is always measured again. */
  keepCi(result: CheckResult, run: CiRun): void {
    const reusable = result.passed || (isIsolated(this.context.config) && !failsWithoutTests(run));
    this.keep(result.tree, [{ result, reusable, ci_run: pack(run, this.context.secrets) }]);
  }

  /** Drops the base's results. When no fix makes the checks pass, the base may have broken since it was measured. */
  async forget(): Promise<void> {
    const tree = await this.baseTree();
    this.rewrite((entries) => entries.filter(({ result }) => result.tree !== tree));
  }

  private baseTree(): Promise<string> {
    return this.context.git.treeOf(this.context.writer.run.base_commit);
  }

  /** A digest of everything that decides a command's result on `tree`. GitHub's image version covers its toolchains. */
  private conditionsOf(tree: string): string {
    const { config, env, workspaces } = this.context;
    const { setup, prepare, sandbox, ci, agents } = config;
    const installed = [setup, workspaces.commands?.setup, workspaces.commands?.toolchains, prepare];
    const limits = [ci.timeout_ms, ci.retries, agents.executor.command_timeout_ms];
    const machine = [process.platform, process.arch, env.ImageOS, env.ImageVersion, env.PATH];
    return digest([tree, ...installed, sandbox, ci.env, ci.reports, limits, machine]);
  }

  private async entriesOn(tree: string): Promise<Entry[]> {
    const document = await this.stored();
    const conditions = this.conditionsOf(tree);
    return document?.results.filter((entry) => entry.conditions === conditions) ?? [];
  }

  /** When there are too many results, those of this base are kept first, and then the slowest. */
  private keep(tree: string, results: { result: CheckResult; reusable: boolean; ci_run?: string }[]): void {
    const { secrets, writer } = this.context;
    const conditions = this.conditionsOf(tree);
    const cut = (text: string) => clip(secrets.redact(text), LONGEST_TEXT);
    const measured = results
      .filter(({ reusable }) => reusable)
      .map(({ result, ci_run }) => ({
        conditions,
        command: digest(result.command),
        issue_id: writer.run.issue_id,
        at: new Date().toISOString(),
        result: { ...result, command: cut(result.command), output: cut(result.output) },
        ci_run,
      }));
    const commands = results.map(({ result }) => digest(result.command));
    const hasSameConditions = (entry: Entry) => entry.conditions === conditions;
    const isReplaced = (entry: Entry) => hasSameConditions(entry) && commands.includes(entry.command);
    this.rewrite((entries) => {
      const all = [...measured, ...entries.filter((old) => !isReplaced(old))];
      const surplus = all
        .filter(({ ci_run }) => ci_run)
        .sort((a, b) => b.at.localeCompare(a.at))
        .slice(MAX_CI_RUNS);
      return all
        .filter((entry) => !surplus.includes(entry))
        .sort(
          (a, b) =>
            Number(hasSameConditions(b)) - Number(hasSameConditions(a)) || b.result.duration_ms - a.result.duration_ms,
        )
        .slice(0, MAX_RESULTS);
    });
  }

  private rewrite(change: (entries: Entry[]) => Entry[]): void {
    this.context.writer.withNextSave(async (_, draft) => {
      const document = await readFrom(draft);
      if (document) draft.putDocument(PATH, { ...document, results: change(document.results) });
    });
  }
}
