import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { once } from "../base/once.js";
import type { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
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

const isSealed = ({ sandbox }: Config) =>
  sandbox.mode === "bubblewrap" && !sandbox.network && sandbox.ports.length === 0;

/** A failure is kept only when it can be laid to the tree, since a person may mend any other cause. */
function isLasting({ passed, timed_out, exit_code }: CheckResult, config: Config): boolean {
  return passed || (isSealed(config) && !timed_out && exit_code !== null && !isUnrunnable(exit_code));
}

/** Thousands of tests' names shrink to a tenth. */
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

/** Null for a later release's document. */
async function readFrom(source: Pick<StateDraft, "document">): Promise<z.infer<typeof documentSchema> | null> {
  const found = await readIfUsable(source, PATH, documentSchema);
  if (found === "later") return null;
  const isFresh = ({ at }: Entry) => Math.abs(Date.now() - Date.parse(at)) < LIFE_MS;
  return { ...found, schema_version: SCHEMA_VERSION, results: found?.results.filter(isFresh) ?? [] };
}

/** What checks are run with. */
export interface CheckContext {
  config: Config;
  git: Git;
  env: NodeJS.ProcessEnv;
  log: Log;
  secrets: Secrets;
  store: Pick<StateStore, "lastSeen">;
  writer: Pick<Claim, "run" | "withNextSave">;
  workspaces: { readonly commands: Commands | null; on(baseCommit?: string): Promise<Workspaces> };
}

/** What was measured on a base, kept on the state branch for later jobs and runs. Changes go with the next save. */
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
    this.keep(
      tree,
      results.map((result) => ({ result, lasts: isLasting(result, this.context.config) })),
    );
  }

  /** A CI that runs no test stops the run, so it is always measured again. */
  keepCi(result: CheckResult, run: CiRun): void {
    const lasts = result.passed || (isSealed(this.context.config) && !failsWithoutTests(run));
    this.keep(result.tree, [{ result, lasts, ci_run: pack(run, this.context.secrets) }]);
  }

  /** When no fix turns the checks green, the base may have gone red since it was measured. The next run finds out. */
  async forget(): Promise<void> {
    const tree = await this.baseTree();
    this.rewrite((entries) => entries.filter(({ result }) => result.tree !== tree));
  }

  private baseTree(): Promise<string> {
    return this.context.git.treeOf(this.context.writer.run.base_commit);
  }

  /** All that decides a command's result on `tree`. GitHub names its runners' image, and so their toolchains. */
  private conditionsOf(tree: string): string {
    const {
      config,
      env,
      workspaces: { commands },
    } = this.context;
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

  private async entriesOn(tree: string): Promise<Entry[]> {
    const document = await this.stored();
    const conditions = this.conditionsOf(tree);
    return document?.results.filter((entry) => entry.conditions === conditions) ?? [];
  }

  /** When there are too many results, this base's stay, and then the slowest. */
  private keep(tree: string, results: { result: CheckResult; lasts: boolean; ci_run?: string }[]): void {
    const { secrets, writer } = this.context;
    const conditions = this.conditionsOf(tree);
    const cut = (text: string) => clip(secrets.redact(text), LONGEST_TEXT);
    const measured = results
      .filter(({ lasts }) => lasts)
      .map(({ result, ci_run }) => ({
        conditions,
        command: digest(result.command),
        issue_id: writer.run.issue_id,
        at: new Date().toISOString(),
        result: { ...result, command: cut(result.command), output: cut(result.output) },
        ci_run,
      }));
    const commands = results.map(({ result }) => digest(result.command));
    const isHere = (entry: Entry) => entry.conditions === conditions;
    const isReplaced = (entry: Entry) => isHere(entry) && commands.includes(entry.command);
    this.rewrite((entries) => {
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

  private rewrite(change: (entries: Entry[]) => Entry[]): void {
    this.context.writer.withNextSave(async (_, draft) => {
      const document = await readFrom(draft);
      if (document) draft.putDocument(PATH, { ...document, results: change(document.results) });
    });
  }
}
