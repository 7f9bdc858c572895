// The agent that reads a repository's code and history, and writes the rules of a profile.
import { z } from "zod";
import type { AgentContext } from "../../agent/context.js";
import { profilerAgent } from "../../agent/definition.js";
import { promptBytes } from "../../agent/history.js";
import { runLoop } from "../../agent/loop.js";
import { promptText, quote } from "../../agent/prompt-text.js";
import { codeSections } from "../../agent/roles/files.js";
import { guideSection, joinSections } from "../../agent/roles/sections.js";
import { Failure } from "../../base/failure.js";
import type { Git } from "../../git/git.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { spentToday } from "../../run/queue.js";
import { RunHeld } from "../../runtime/errors.js";
import type { Host } from "../../runtime/host.js";
import { requireModels, type Settings } from "../../runtime/settings.js";
import { bookmarkIn, LearnerState } from "../learn/bookmark.js";
import { LearnerBudget, withLearnersModel } from "../learn/consult.js";
import { Claims } from "./claims.js";
import { draftProfile, type DraftInput } from "./draft.js";
import { historySection } from "./history.js";

const MAX_HISTORY = 8_000;

/** These bounds keep a draft within a profile's size, even at three bytes a character. */
const schema = z.object({ rules: z.array(z.string().max(350)).max(12).describe("The most useful first") });

export interface FoundRules {
  /** Null when no model gave an answer. `problem` then says why, unless none was asked. */
  model: string | null;
  problem: string | null;
  rules: string[];
  /** The rules that name a path or a command which is not there. */
  dropped: { rule: string; faults: string[] }[];
  cost_usd: number;
}

export const NO_RULES: FoundRules = { model: null, problem: null, rules: [], dropped: [], cost_usd: 0 };

/** One line, with nothing hidden from the person who approves it. */
const asLine = (rule: string) =>
  promptText(rule)
    .replace(/\s+/g, " ")
    .replace(/^ ?[-*] /, "")
    .trim();

async function runProfiler(context: AgentContext, git: Git, commit: string, input: DraftInput) {
  const { repository, model } = context;
  const { files, commands } = input;
  const { outline } = await codeSections({ ...context, repository: { ...repository, files } }, "", []);
  // Most commits to a mature project's other files are chores, which would crowd out those that teach something.
  const code = files.filter(pathMatcher(input.builtIn.flatMap(({ paths }) => paths)));
  const opening = joinSections([
    guideSection(repository.guide),
    quote("The profile so far. Your rules are added to it", [{ exact: draftProfile(input) }]),
    outline,
    await historySection(git, commit, code.length > 0 ? code : files, Math.min(MAX_HISTORY, promptBytes(model) / 8)),
    `Write the rules for ${input.paths.length > 0 ? "the files that the profile's `paths` match" : "this repository"}.`,
  ]);

  const claims = new Claims(git, commit, repository.files, commands);
  let checked: FoundRules["dropped"] = [];
  let wasSentBack = false;
  const faulty = () => checked.filter(({ faults }) => faults.length > 0);
  async function objection({ rules }: z.infer<typeof schema>): Promise<string | null> {
    checked = [];
    for (const rule of new Set(rules.map(asLine).filter(Boolean)))
      checked.push({ rule, faults: await claims.faultsIn(rule) });
    if (wasSentBack || faulty().length === 0) return null;
    wasSentBack = true;
    const lines = faulty().map(({ rule, faults }) => `- ${rule}\n  ${faults.join(" ")}`);
    return `${lines.join("\n")}\nMend or drop these, and submit all of the rules again. If a rule forbids the thing, name it without backticks.`;
  }

  const description = "Submit the profile's rules. This ends your work.";
  const outcome = await runLoop(context, {
    opening,
    submission: { name: "submit_profile", description, schema, objection },
  });
  if (outcome.kind === "stopped") throw new Failure("protocol", outcome.reason);
  const rules = checked.filter(({ faults }) => faults.length === 0).map(({ rule }) => rule);
  return { model: model.name, rules, dropped: faulty() };
}

/** It spends as the learner does. With no key, no budget or no usable answer, there are no rules and `problem` says why. */
export async function findRules(
  host: Host,
  at: Pick<Settings, "commit" | "config">,
  input: DraftInput,
): Promise<FoundRules> {
  const { commit, config } = at;
  let budget: LearnerBudget | undefined;
  try {
    const { model } = requireModels(host, config).endpoints.learner;
    const view = await host.store.read();
    const state = new LearnerState(host.store, await bookmarkIn(view));
    budget = new LearnerBudget(state, config.budget, spentToday(await view.queue(), new Date()));
    const definition = await profilerAgent(host.machine.packageRoot, config);
    host.log.info(`${model} is reading the code and its history.`);
    const found = await withLearnersModel(host, at, { budget, definition }, (context) =>
      runProfiler(context, host.repo.git, commit, input),
    );
    return { ...found, problem: null, cost_usd: budget.costUsd };
  } catch (error) {
    if (!(error instanceof Failure || error instanceof RunHeld)) throw error;
    return { ...NO_RULES, problem: problemOf(error), cost_usd: budget?.costUsd ?? 0 };
  }
}

/** The budget's own messages speak of runs that wait. */
function problemOf(error: Failure | RunHeld): string {
  if (error instanceof RunHeld) return "Today's budget is spent (budget.max_usd_per_day).";
  return error.code === "budget" ? "It used all of budget.max_usd or budget.max_tokens." : error.message;
}
