import type { Config } from "../../config/schema.js";
import type { Host } from "../../runtime/host.js";
import { defaultBranchTip } from "../../runtime/settings.js";
import { configuredIn } from "../../trackers/external/all.js";
import type { GitHub } from "../../trackers/github/github.js";
import { checkBase } from "./base.js";
import { branchBuildersIn } from "./branch-builders.js";
import { callersIn } from "./callers.js";
import { checkConfigFile, checkPrompts } from "./config.js";
import {
  failed,
  failedBy,
  orPassed,
  passed,
  unchecked,
  warning,
  type Diagnosis,
  type ProbeResult,
} from "./diagnosis.js";
import { checkLabel, checkPublishingToken, checkPullRequests, checkRulesets, checkToken } from "./github.js";
import { checkModels } from "./models.js";
import { checkTokensPassed, checkTracker, checkWiki } from "./trackers.js";
import { checkSwitchedOn, checkWorkflow, workflowsAt } from "./workflow.js";

export interface DoctorTarget {
  host: Host;
  /** In a terminal: the checkout's workflows, committed or not. */
  workflows?: Map<string, string>;
  /** In a terminal: why GitHub could not be reached, in which case `host` is the local checkout. */
  unreachable?: ProbeResult;
}

const blockedBy = (check: string) => unchecked(`It depends on the check "${check}".`, "Mend that first.");
const NOT_ON_GITHUB = unchecked(
  "No remote is on GitHub.",
  "Add one, or set `tracker.github.repo`. Local issues need neither.",
);

type Probed = ProbeResult | ProbeResult[];

/** Runs one check. If it throws a Failure it has failed, and the other checks still run. */
async function runCheck(check: string, probe: () => Probed | Promise<Probed>): Promise<Diagnosis[]> {
  const results = await Promise.resolve().then(probe).catch(failedBy);
  return [results].flat().map((result) => ({ check, ...result }));
}

const worked = (diagnoses: Diagnosis[]) => diagnoses.every(({ status }) => status === "passed" || status === "warning");

/** Every check, the quick ones first. It writes nothing to the repository. */
export async function* diagnose(target: DoctorTarget): AsyncGenerator<Diagnosis, void> {
  const { host } = target;
  const tip = await defaultBranchTip(host.repo).catch(failedBy);
  const commit = typeof tip === "string" ? tip : null;
  yield* await runCheck("git", () => (typeof tip === "string" ? checkGit(host, tip) : tip));

  const { results, loaded, base } = await checkConfigFile(host.repo, commit);
  yield* results.map((result) => ({ check: "config", ...result }));
  const settings = loaded && commit !== null ? { ...loaded, commit } : null;
  const noSettings = blockedBy(commit === null ? "git" : "config");
  yield* await runCheck("prompts", () => (settings ? checkPrompts(host, settings) : noSettings));
  yield* checkGitHubSetup(target, commit, loaded?.config);
  if (loaded) yield* checkTrackers(host, loaded.config);
  const models = await runCheck("model", () => (loaded ? checkModels(host, loaded.config) : blockedBy("config")));
  yield* models;

  const sandbox = await runCheck("sandbox", () => (loaded ? checkSandbox(host, loaded.config) : blockedBy("config")));
  yield* sandbox;
  if (settings && base !== null && worked(sandbox)) return yield* checkBase(host, settings, base, worked(models));
  for (const check of ["setup", "ci"]) yield { check, ...(base === null ? noSettings : blockedBy("sandbox")) };
}

async function* checkTrackers(host: Host, config: Config) {
  for (const name of configuredIn(config.tracker)) yield* await runCheck(name, () => checkTracker(host, config, name));
  if (config.tracker.iwiki) yield* await runCheck("iwiki", () => checkWiki(host, config));
}

const MIN_GIT = "2.32";
const MIN_GIT_TO_MERGE = "2.38";

export function versionFaults(version: string): (ProbeResult | false)[] {
  const isBefore = (other: string) => version.localeCompare(other, "en", { numeric: true }) < 0;
  const upgrade = `Install git ${MIN_GIT_TO_MERGE} or later.`;
  if (isBefore(MIN_GIT)) return [failed(`git is ${version}, and Harness needs ${MIN_GIT}.`, upgrade)];
  return [
    isBefore(MIN_GIT_TO_MERGE) && warning(`git ${version} cannot merge parallel tasks or a moved base.`, upgrade),
  ];
}

async function checkGit({ repo, github }: Pick<Host, "repo" | "github">, commit: string): Promise<ProbeResult[]> {
  const version = /\d+(\.\d+)+/.exec(await repo.git.text(["version"]))?.[0] ?? "0";
  const inTheWay = (await repo.branches.peek("harness")) !== null;
  return orPassed(
    [
      ...versionFaults(version),
      inTheWay && failed("A branch named `harness` is in the way of `harness/GH-1` and the like.", "Rename it."),
    ],
    `git ${version}. ${await repo.defaultBranch()} is at ${commit.slice(0, 7)} ${github ? "on GitHub" : "here"}.`,
  );
}

async function checkSandbox(host: Pick<Host, "machine">, config: Config): Promise<ProbeResult> {
  if ((await host.machine.sandbox(config)).confined) return passed("bubblewrap ran a command.");
  return warning("It is off, so model-written commands can read your keys and files.", "Remove `sandbox.mode: none`.");
}

async function* checkGitHubSetup(
  { host, workflows: local, unreachable }: DoctorTarget,
  commit: string | null,
  config?: Config,
) {
  const { github } = host;
  const absent = github === null && unreachable === undefined ? NOT_ON_GITHUB : null;
  const labels = config?.tracker.github.labels;
  const committed = commit === null ? new Map<string, string>() : await workflowsAt(host.repo.git, commit);
  const callers = callersIn(new Map([...committed, ...(local ?? [])]));
  yield* await runCheck("workflow", () =>
    absent && callers.length === 0 ? absent : checkWorkflow(committed, local, labels ?? []),
  );

  if (config) yield* await runCheck("workflow", () => checkTokensPassed(local ?? committed, config));

  const token = await runCheck("token", () =>
    github ? checkToken(host.repo, github) : (unreachable ?? NOT_ON_GITHUB),
  );
  const publishing = await runCheck("token", () => checkPublishingToken(host.repo));
  yield* [...token, ...publishing];

  const isNamed = local !== undefined && callers.some(({ text }) => /secrets\.HARNESS_(TOKEN|APP_KEY)/.test(text));
  const publisher = publishing.length > 0 && worked(publishing) ? "works" : isNamed ? "named" : "none";
  const withToken = (check: string, probe: (github: GitHub) => Probed | Promise<Probed>) =>
    runCheck(check, () => (github && worked(token) ? probe(github) : (absent ?? blockedBy("token"))));
  if (github && worked(token)) yield* await runCheck("workflow", () => checkSwitchedOn(github, callers));
  if (commit !== null && absent === null)
    yield* await runCheck("branch builds", async () => branchBuildersIn(await host.repo.git.listFiles(commit)));
  yield* await withToken("label", (api) => (labels ? checkLabel(api, labels) : blockedBy("config")));
  yield* await withToken("rulesets", checkRulesets);
  yield* await withToken("pull requests", (api) => checkPullRequests(api, publisher));
}
