import { failed, orPassed, unchecked, warning, type Verdict } from "../../run/finding.js";
import { githubRunId, pullBranch, STATE_BRANCH, workBranch } from "../../run/names.js";
import type { RepositorySettings } from "../../trackers/github/repository-settings.js";

const ANY_RUN = githubRunId(1);
const EVERY_PUSH = [
  "creation",
  "update",
  "pull_request",
  "required_status_checks",
  "required_deployments",
  "merge_queue",
  "workflows",
];
const ONLY_ADDS = ["deletion", "non_fast_forward", "required_linear_history"];

/** Any other rule, such as a pattern for commit messages, depends on what is pushed. */
const BRANCHES = [
  { name: STATE_BRANCH, rejects: [...EVERY_PUSH, "required_signatures"], harmless: ONLY_ADDS },
  { name: workBranch(ANY_RUN), rejects: [...EVERY_PUSH, "required_signatures", "deletion"], harmless: [] },
  { name: pullBranch(ANY_RUN), rejects: EVERY_PUSH, harmless: ["deletion"] },
];
const NEVER_REJECT = ["copilot_code_review"];

const FIX =
  `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` in Settings > Rules > Rulesets > Target branches, ` +
  "unless the token that pushes may bypass the ruleset.";

export async function checkRulesets(github: Pick<RepositorySettings, "branchRules">): Promise<Verdict[]> {
  const found = { sure: new Map<string, string[]>(), possible: new Map<string, string[]>() };
  for (const { name, rejects, harmless } of BRANCHES) {
    const rules = await github.branchRules(name);
    if (rules === null)
      return [unchecked("The server does not show this token the rules.", `If a ruleset covers all branches: ${FIX}`)];
    for (const { type, rulesetId } of rules.filter(({ type }) => ![...harmless, ...NEVER_REJECT].includes(type))) {
      const kind = rejects.includes(type) ? found.sure : found.possible;
      const rule = `\`${type}\`${rulesetId === null ? "" : ` of ruleset ${rulesetId}`}`;
      kind.set(rule, [...(kind.get(rule) ?? []), name]);
    }
  }
  const told = (rules: Map<string, string[]>, verb: string) =>
    [...rules].map(([rule, names]) => `The rule ${rule} ${verb} pushes to ${names.join(", ")}.`).join("\n");
  return orPassed(
    [
      found.sure.size > 0 && failed(told(found.sure, "rejects"), FIX),
      found.possible.size > 0 && warning(told(found.possible, "may reject"), FIX),
    ],
    "No ruleset is in the way of Harness's branches. Classic branch protection was not read.",
  );
}
