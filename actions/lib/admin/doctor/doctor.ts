import type { Config } from "../../config/schema.js";
import type { Host } from "../../runtime/host.js";
import { defaultBranchTip } from "../../runtime/settings.js";
import type { GitHub } from "../../trackers/github/github.js";
import { checkBase } from "./base.js";
import { callersIn } from "./callers.js";
import { checkConfigFile, checkPrompts } from "./config.js";
import { failed, failedBy, orPassed, passed, unchecked, warning, type Diagnosis, type ProbeResult } from "./finding.js";
import { checkLabel, checkPublishingToken, checkPullRequests, checkRulesets, checkToken } from "./github.js";
import { checkModels } from "./models.js";
import { checkWorkflow, workflowsAt } from "./workflow.js";

const LEAST = "2.32";
const LEAST_TO_MERGE = "2.38";

export function versionFaults(version: string): (ProbeResult | false)[] {
  const isBefore = (other: string) => version.localeCompare(other, "en", { numeric: true }) < 0;
  const upgrade = `Install git ${LEAST_TO_MERGE} or later.`;
  if (isBefore(LEAST)) return [failed(`git is ${version}, and Harness needs ${LEAST}.`, upgrade)];
  return [isBefore(LEAST_TO_MERGE) && warning(`git ${version} cannot merge parallel tasks or a moved base.`, upgrade)];
}

/** `where` says whose branch it is. */
async function checkGit(host: Pick<Host, "repo">, commit: string, where: string): Promise<ProbeResult[]> {
  const version = /\d+(\.\d+)+/.exec(await host.repo.git.text(["version"]))?.[0] ?? "0";
  const inTheWay = (await host.repo.branches.peek("harness")) !== null;
  return orPassed(
    [
      ...versionFaults(version),
      inTheWay && failed("A branch named `harness` is in the way of `harness/GH-1` and the like.", "Rename it."),
    ],
    `git ${version}. ${await host.repo.defaultBranch()} is at ${commit.slice(0, 7)} ${where}.`,
  );
}

export interface Patient {
  host: Host;
  /** In a terminal: the checkout's workflows, committed or not. */
  workflows?: Map<string, string>;
  /** In a terminal: why the host is the checkout although the repository is on GitHub. */
  unreachable?: ProbeResult;
}

const after = (check: string) => unchecked(`It depends on the check "${check}".`, "Mend that first.");
const NOT_ON_GITHUB = unchecked(
  "No remote is on GitHub.",
  "Add one, or set `tracker.github.repo`. Local issues need neither.",
);

/** A check that throws a Failure has failed, and the others go on. */
async function found(
  check: string,
  examine: () => Promise<ProbeResult | ProbeResult[]> | ProbeResult | ProbeResult[],
): Promise<Diagnosis[]> {
  const verdicts = await Promise.resolve().then(examine).catch(failedBy);
  return [verdicts].flat().map((verdict) => ({ check, ...verdict }));
}

const worked = (findings: Diagnosis[]) => findings.every(({ status }) => status === "passed" || status === "warning");

async function checkSandbox(host: Pick<Host, "machine">, config: Config): Promise<ProbeResult> {
  if ((await host.machine.sandbox(config)).confined) return passed("bubblewrap ran a command.");
  return warning("It is off, so model-written commands can read your keys and files.", "Remove `sandbox.mode: none`.");
}

async function* onGitHub({ host, workflows: local, unreachable }: Patient, commit: string | null, config?: Config) {
  const { github } = host;
  const absent = github === null && unreachable === undefined ? NOT_ON_GITHUB : null;
  const labels = config?.tracker.github.labels;
  const committed = commit === null ? new Map<string, string>() : await workflowsAt(host.repo.git, commit);
  const callers = callersIn(new Map([...committed, ...(local ?? [])]));
  yield* await found("workflow", () =>
    absent && callers.length === 0 ? absent : checkWorkflow(committed, local, labels ?? []),
  );

  const token = await found("token", () => (github ? checkToken(host.repo, github) : (unreachable ?? NOT_ON_GITHUB)));
  const publishing = await found("token", () => checkPublishingToken(host));
  yield* [...token, ...publishing];

  const isNamed = local !== undefined && callers.some(({ text }) => /secrets\.HARNESS_(TOKEN|APP_KEY)/.test(text));
  const publisher = publishing.length > 0 && worked(publishing) ? "works" : isNamed ? "named" : "none";
  const withToken = (check: string, examine: (github: GitHub) => Promise<ProbeResult | ProbeResult[]> | ProbeResult) =>
    found(check, () => (github && worked(token) ? examine(github) : (absent ?? after("token"))));
  yield* await withToken("label", (api) => (labels ? checkLabel(api, labels) : after("config")));
  yield* await withToken("rulesets", checkRulesets);
  yield* await withToken("pull requests", (api) => checkPullRequests(api, publisher));
}

/** Every check, the quick ones first. It writes nothing to the repository. */
export async function* examine(patient: Patient): AsyncGenerator<Diagnosis, void> {
  const { host } = patient;
  const tip = await defaultBranchTip(host.repo).catch(failedBy);
  const commit = typeof tip === "string" ? tip : null;
  yield* await found("git", () =>
    typeof tip === "string" ? checkGit(host, tip, host.github ? "on GitHub" : "here") : tip,
  );

  const { verdicts, loaded, base } = await checkConfigFile(host, commit);
  yield* verdicts.map((verdict) => ({ check: "config", ...verdict }));
  const settings = loaded && commit !== null ? { ...loaded, commit } : null;
  const unsettled = after(commit === null ? "git" : "config");
  yield* await found("prompts", () => (settings ? checkPrompts(host, settings) : unsettled));
  yield* onGitHub(patient, commit, loaded?.config);
  const models = await found("model", () => (loaded ? checkModels(host, loaded.config) : after("config")));
  yield* models;

  const sandbox = await found("sandbox", () => (loaded ? checkSandbox(host, loaded.config) : after("config")));
  yield* sandbox;
  if (settings && base !== null && worked(sandbox)) return yield* checkBase(host, settings, base, worked(models));
  for (const check of ["setup", "ci"]) yield { check, ...(base === null ? unsettled : after("sandbox")) };
}
