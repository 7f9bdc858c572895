import { shellWord } from "../../base/text.js";
import { RemoteBranches } from "../../git/remote-branches.js";
import { githubRunId, pullBranch, STATE_BRANCH, workBranch } from "../../run/names.js";
import type { Repository } from "../../runtime/host.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { RepositorySettings } from "../../trackers/github/repository-settings.js";
import { hasLabel } from "../../trackers/tracker.js";
import { failed, failedBy, orPassed, passed, unchecked, warning, type ProbeResult } from "./diagnosis.js";

const SETTING = '"Allow GitHub Actions to create and approve pull requests"';
const ANY_RUN = githubRunId(1);

export async function checkToken({ branches }: Repository, github: GitHub): Promise<ProbeResult> {
  const { name, archived } = await github.repository();
  if (archived) return failed(`${name} is archived.`, "Unarchive it in Settings > General.");
  if (branches instanceof RemoteBranches) await branches.dryRunPush(pullBranch(ANY_RUN));
  return passed(`It can read ${name} and push to it.`);
}

/** Gives no result when there is no publishing token. */
export async function checkPublishingToken(repo: Repository): Promise<ProbeResult[]> {
  try {
    const branches = await repo.publishing();
    if (!(branches instanceof RemoteBranches)) return [];
    await branches.dryRunPush(pullBranch(ANY_RUN));
    return [passed("The publishing token can push.")];
  } catch (error) {
    const result = failedBy(error);
    return [{ ...result, detail: `The publishing token does not work. ${result.detail}` }];
  }
}

export async function checkLabel(github: GitHub, labels: string[]): Promise<ProbeResult> {
  const [{ name, hasIssues }, existing] = await Promise.all([github.repository(), github.labelNames()]);
  if (!hasIssues)
    return failed(`Issues are switched off in ${name}.`, "Switch them on in Settings > General > Features.");
  const missing = labels.filter((label) => !hasLabel(existing, label));
  if (missing.length === 0) return passed(`${name} has ${labels.join(", ")}.`);
  const fix = missing.map((label) => `gh label create ${shellWord(label)}`).join(" && ");
  return (missing.length < labels.length ? warning : failed)(
    `${name} has no label ${missing.join(", ")}.`,
    `Run \`${fix}\`.`,
  );
}

/** `publisher` is `named` when a workflow passes a publishing token that cannot be tried from here. */
export async function checkPullRequests(github: GitHub, publisher: "works" | "named" | "none"): Promise<ProbeResult> {
  if (publisher === "works") return passed(`The publishing token opens them, so ${SETTING} may be off.`);
  const isOn = await github.actionsMayOpenPulls();
  if (isOn === null) {
    const fix = "Look in Settings > Actions > General, or run `harness doctor` in a terminal as an admin.";
    return unchecked(`Only an admin's token can read ${SETTING}.`, fix);
  }
  if (isOn) return passed(`${SETTING} is on.`);
  const fix = "Switch it on in Settings > Actions > General. An organisation may have to allow it first.";
  if (publisher === "named") return warning(`${SETTING} is off, so only the publishing token can open them.`, fix);
  return failed(`${SETTING} is off.`, fix);
}

/** Rule types that reject any push of Harness's. */
const REJECT_EVERY_PUSH = [
  "creation",
  "update",
  "pull_request",
  "required_status_checks",
  "required_deployments",
  "merge_queue",
  "workflows",
];
/** Rule types that cannot affect a branch to which commits are only ever appended. */
const ALLOW_APPENDING = ["deletion", "non_fast_forward", "required_linear_history"];

/** A rule in neither list, such as a pattern for commit messages, may reject a push, depending on its content. */
const BRANCHES = [
  { name: STATE_BRANCH, rejects: [...REJECT_EVERY_PUSH, "required_signatures"], harmless: ALLOW_APPENDING },
  { name: workBranch(ANY_RUN), rejects: [...REJECT_EVERY_PUSH, "required_signatures", "deletion"], harmless: [] },
  { name: pullBranch(ANY_RUN), rejects: REJECT_EVERY_PUSH, harmless: ["deletion"] },
];
const NEVER_REJECT = ["copilot_code_review"];

const FIX =
  `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` in Settings > Rules > Rulesets > Target branches, ` +
  "unless the token that pushes may bypass the ruleset.";

export async function checkRulesets(github: Pick<RepositorySettings, "branchRules">): Promise<ProbeResult[]> {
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
  const describe = (rules: Map<string, string[]>, verb: string) =>
    [...rules].map(([rule, names]) => `The rule ${rule} ${verb} pushes to ${names.join(", ")}.`).join("\n");
  return orPassed(
    [
      found.sure.size > 0 && failed(describe(found.sure, "rejects"), FIX),
      found.possible.size > 0 && warning(describe(found.possible, "may reject"), FIX),
    ],
    "No ruleset is in the way of Harness's branches. Classic branch protection was not read.",
  );
}
