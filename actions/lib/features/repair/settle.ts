import { createHash } from "node:crypto";
import { z } from "zod";
import type { Config } from "../../config/schema.js";
import { isTestPath } from "../../evidence/test-paths.js";
import type { Log } from "../../report/log.js";
import type { Commands } from "../../run/check-commands.js";
import { SCHEMA_VERSION } from "../../run/schema.js";
import { readIfUsable } from "../../state/documents.js";
import type { StateDraft } from "../../state/draft.js";
import type { Project } from "../../workspace/project.js";
import { labelOf, runsTests, stepsOf } from "../../workspace/shell.js";
import { brokenLabels, hasRunTests, isUnusable, passedTests, tryCommands, type Measure, type Trial } from "./trial.js";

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

type Remembered = z.infer<typeof rememberedSchema>;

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

/** What a run and the doctor each give to the search for commands that work. */
export interface Search {
  config: Config;
  project: Project;
  log: Log;
  candidates: [Commands, ...Commands[]];
  measure: Measure;
  recall(key: string): Promise<Remembered | null>;
  remember(key: string, found: Remembered): void;
  /** Has a model propose commands. Null when it had none that Harness could prove. */
  repair(failed: Trial, others: Trial[]): Promise<Trial | null>;
}

/** Some tests pass, and no step that should run tests fails without running any. */
function testsWork(trial: Trial): boolean {
  const empty = trial.ci?.steps.filter(({ exitCode, results }) => exitCode !== 0 && !results?.tests.size) ?? [];
  return passedTests(trial) > 0 && !empty.some(({ step }) => runsTests(step.command));
}

/** The commands that a model proposed, in place of those that the config leaves open. */
export function withProposal(inferred: Commands, { setup, ci }: Pick<Commands, "setup" | "ci">): Commands {
  const takes = (part: "setup" | "ci", text: string | null) =>
    inferred.sources[part].kind !== "config" && text !== inferred[part];
  const source = { kind: "model" as const, files: [] };
  return {
    ...inferred,
    ...(takes("setup", setup) && { setup }),
    ...(takes("ci", ci) && { ci }),
    sources: {
      setup: takes("setup", setup) ? source : inferred.sources.setup,
      ci: takes("ci", ci) ? source : inferred.sources.ci,
    },
  };
}

async function tryInferred(given: Search): Promise<[Trial, ...Trial[]]> {
  const { candidates, log } = given;
  const [first, ...others] = candidates;
  const trials: [Trial, ...Trial[]] = [await tryCommands(first, given)];
  for (const commands of others) {
    if (trials.some((trial) => testsWork(trial) || trial.setupFailure?.isPassing)) break;
    const isDoomed = trials.some((trial) => trial.setupFailure && trial.commands.setup === commands.setup);
    if (isDoomed || !runsTests(commands.ci ?? "")) continue;
    log.info("The tests did not run that way on the base, so Harness tries the repository's next.");
    trials.push(await tryCommands(commands, given));
  }
  return trials;
}

/** The earliest of those that pass the most tests. */
function bestOf(trials: [Trial, ...Trial[]]): Trial {
  const worth = (trial: Trial) => passedTests(trial) * 4 + Number(hasRunTests(trial)) * 2 + Number(!trial.setupFailure);
  return trials.reduce((best, trial) => (worth(trial) > worth(best) ? trial : best));
}

function needsRepair(trial: Trial, project: Project): boolean {
  const { setup, sources } = trial.commands;
  const guessedSetup = sources.setup.kind !== "config" && setup !== null;
  if (trial.setupFailure) return guessedSetup && !trial.setupFailure.isPassing;
  if (sources.ci.kind === "config") return guessedSetup && isUnusable(trial);
  const lacksTests = passedTests(trial) === 0 && [...project.files.keys()].some(isTestPath);
  return lacksTests || brokenLabels(trial).length > 0;
}

/** The first way's checks that the chosen way does not have are listed as not run. */
function withDropped(trial: Trial, first: Commands): Trial {
  const labels = (script: string | null) => stepsOf(script ?? "").map(labelOf);
  const kept = new Set(labels(trial.commands.ci));
  const dropped =
    first.sources.ci.kind === "workflow" || trial.commands.sources.ci.kind === "model"
      ? labels(first.ci).filter((label) => !kept.has(label))
      : [];
  const reason = "belongs to commands that did not work on the base";
  const not_run = [...first.not_run, ...dropped.map((check) => ({ check, reason }))];
  const { setup } = trial.commands;
  if (first.setup !== null && setup !== first.setup)
    not_run.push({ check: first.setup, reason: `was replaced as setup by: ${setup ?? "nothing"}` });
  return { ...trial, commands: { ...trial.commands, not_run } };
}

async function search(given: Search): Promise<Trial> {
  const { candidates, project, config } = given;
  const inputs = [candidates.map(({ setup, ci }) => [setup, ci]), config.sandbox, config.ci.env, config.prepare];
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
  const isOpen = Object.values(candidates[0].sources).some(({ kind }) => kind !== "config");
  const known = isOpen ? await given.recall(key) : null;
  const failsNoMore = (trial: Trial) =>
    !isUnusable(trial) && brokenLabels(trial).every((label) => known?.broken.includes(label));

  if (known?.proposal) {
    const trial = await tryCommands(withProposal(candidates[0], known.proposal), given);
    if (failsNoMore(trial) && hasRunTests(trial)) return trial;
  }
  const trials = await tryInferred(given);
  const best = bestOf(trials);
  if (!needsRepair(best, project) || (known?.proposal === null && failsNoMore(best))) return best;

  const repaired = await given.repair(best, trials);
  const chosen = repaired ?? best;
  const proposal = repaired && { setup: repaired.commands.setup, ci: repaired.commands.ci };
  if (!isUnusable(chosen)) given.remember(key, { proposal, broken: brokenLabels(chosen) });
  return chosen;
}

/** The commands to go on with, and how they went on the base: the config's, the workflows', the manifests' or a model's. */
export async function settleCommands(given: Search): Promise<Trial> {
  return withDropped(await search(given), given.candidates[0]);
}
