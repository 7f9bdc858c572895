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
import {
  brokenLabels,
  hasRunTests,
  isUnusable,
  passedTests,
  tryCommands,
  type CommandTrial,
  type Measure,
} from "./trial.js";

const REPAIRS_PATH = "proposed-commands.json";
const MOST_ENTRIES = 20;

const savedRepairSchema = z.looseObject({
  /** Null when the model had nothing better than the inferred commands. */
  proposal: z.object({ setup: z.string().nullable(), ci: z.string().nullable() }).nullable(),
  /** The steps that still failed with no failing test. No model is asked about them again. */
  broken: z.array(z.string()),
});
const documentSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  /** `key` is a digest of the inferred commands, so an entry stops matching when the repository changes its checks. */
  entries: z.array(savedRepairSchema.extend({ key: z.string(), at: z.iso.datetime() })),
});

type SavedRepair = z.infer<typeof savedRepairSchema>;

export async function recallRepair(source: Pick<StateDraft, "document">, key: string): Promise<SavedRepair | null> {
  const document = await readIfUsable(source, REPAIRS_PATH, documentSchema);
  return (document !== "later" && document?.entries.find((entry) => entry.key === key)) || null;
}

export async function rememberRepair(draft: StateDraft, key: string, found: SavedRepair): Promise<void> {
  const document = await readIfUsable(draft, REPAIRS_PATH, documentSchema);
  if (document === "later") return;
  const others = document?.entries.filter((entry) => entry.key !== key) ?? [];
  const entries = [{ ...found, key, at: new Date().toISOString() }, ...others].slice(0, MOST_ENTRIES);
  draft.putDocument(REPAIRS_PATH, { ...document, schema_version: SCHEMA_VERSION, entries });
}

/** The inputs of the search for commands that work. A run and the doctor each supply their own. */
export interface CommandSearch {
  config: Config;
  project: Project;
  log: Log;
  candidates: [Commands, ...Commands[]];
  measure: Measure;
  recall(key: string): Promise<SavedRepair | null>;
  remember(key: string, found: SavedRepair): void;
  /** Has a model propose commands. Null when it had none that Harness could prove. */
  repair(failed: CommandTrial, others: CommandTrial[]): Promise<CommandTrial | null>;
}

/** Some tests pass, and no step that should run tests fails without running any. */
function testsWork(trial: CommandTrial): boolean {
  const empty = trial.ci?.steps.filter(({ exitCode, results }) => exitCode !== 0 && !results?.tests.size) ?? [];
  return passedTests(trial) > 0 && !empty.some(({ step }) => runsTests(step.command));
}

/** The inferred commands with a model's proposal applied. A command that the config sets is never replaced. */
export function withProposal(inferred: Commands, proposal: Pick<Commands, "setup" | "ci">): Commands {
  const commands = { ...inferred, sources: { ...inferred.sources } };
  for (const part of ["setup", "ci"] as const) {
    if (inferred.sources[part].kind === "config" || proposal[part] === inferred[part]) continue;
    commands[part] = proposal[part];
    commands.sources[part] = { kind: "model", files: [] };
  }
  return commands;
}

async function tryInferred(search: CommandSearch): Promise<[CommandTrial, ...CommandTrial[]]> {
  const { candidates, log } = search;
  const [first, ...others] = candidates;
  const trials: [CommandTrial, ...CommandTrial[]] = [await tryCommands(first, search)];
  for (const commands of others) {
    if (trials.some((trial) => testsWork(trial) || trial.setupFailure?.isNetworkFault)) break;
    const hasFailedSetup = trials.some((trial) => trial.setupFailure && trial.commands.setup === commands.setup);
    if (hasFailedSetup || !runsTests(commands.ci ?? "")) continue;
    log.info("The tests did not run that way on the base, so Harness tries the repository's next.");
    trials.push(await tryCommands(commands, search));
  }
  return trials;
}

/** The trial that passes the most tests. The earliest wins a tie. */
function bestOf(trials: [CommandTrial, ...CommandTrial[]]): CommandTrial {
  const score = (trial: CommandTrial) =>
    passedTests(trial) * 4 + Number(hasRunTests(trial)) * 2 + Number(!trial.setupFailure);
  return trials.reduce((best, trial) => (score(trial) > score(best) ? trial : best));
}

function needsRepair(trial: CommandTrial, project: Project): boolean {
  const { setup, sources } = trial.commands;
  const guessedSetup = sources.setup.kind !== "config" && setup !== null;
  if (trial.setupFailure) return guessedSetup && !trial.setupFailure.isNetworkFault;
  if (sources.ci.kind === "config") return guessedSetup && isUnusable(trial);
  const lacksTests = passedTests(trial) === 0 && [...project.files.keys()].some(isTestPath);
  return lacksTests || brokenLabels(trial).length > 0;
}

/** Lists as not run each check that the first candidate has and the chosen commands lack. */
function withSkippedChecks(trial: CommandTrial, first: Commands): CommandTrial {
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

async function recalled(search: CommandSearch) {
  const { candidates, config } = search;
  const inputs = [candidates.map(({ setup, ci }) => [setup, ci]), config.sandbox, config.ci.env, config.prepare];
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
  const hasInferredPart = Object.values(candidates[0].sources).some(({ kind }) => kind !== "config");
  return { key, known: hasInferredPart ? await search.recall(key) : null };
}

/** The commands that the search starts with. */
export async function firstToTry(search: CommandSearch): Promise<Commands> {
  const [inferred] = search.candidates;
  const { known } = await recalled(search);
  return known?.proposal ? withProposal(inferred, known.proposal) : inferred;
}

async function findCommands(search: CommandSearch): Promise<CommandTrial> {
  const { candidates, project } = search;
  const { key, known } = await recalled(search);
  const hasNoNewFailure = (trial: CommandTrial) =>
    !isUnusable(trial) && brokenLabels(trial).every((label) => known?.broken.includes(label));

  if (known?.proposal) {
    const trial = await tryCommands(withProposal(candidates[0], known.proposal), search);
    if (hasNoNewFailure(trial) && hasRunTests(trial)) return trial;
  }
  const trials = await tryInferred(search);
  const best = bestOf(trials);
  if (!needsRepair(best, project) || (known?.proposal === null && hasNoNewFailure(best))) return best;

  const repaired = await search.repair(best, trials);
  const chosen = repaired ?? best;
  const proposal = repaired && { setup: repaired.commands.setup, ci: repaired.commands.ci };
  if (!isUnusable(chosen)) search.remember(key, { proposal, broken: brokenLabels(chosen) });
  return chosen;
}

/** Chooses commands from the config, the workflows, the manifests or a model, and returns their result on the base. */
export async function settleCommands(search: CommandSearch): Promise<CommandTrial> {
  return withSkippedChecks(await findCommands(search), search.candidates[0]);
}
