import { posix } from "node:path";
import type { Project } from "../../project.js";
import { isLinter, labelOf, runsTests, type Step } from "../../shell.js";
import type { Pin } from "../../toolchains/versions.js";
import { classifySteps, pinsOf, type JobSteps, type NotRun } from "./job-steps.js";
import { pullRequestJobs, type ExpandedJob } from "./jobs.js";
import { mayEdit, PUBLISHES } from "./step-kinds.js";

export interface WorkflowCommands {
  files: string[];
  /** A step that is not required may fail. Any check that needs it is later reported as unable to run. */
  setup: (Step & { isRequired: boolean })[];
  checks: Step[];
  pins: Pin[];
  notRun: NotRun[];
}

/** Where the commands will run. */
interface Environment {
  isOnMachine: (pin: Pin) => Promise<boolean>;
  /** The names in `ci.env`. */
  variables: string[];
}

interface JobChoice extends JobSteps {
  job: ExpandedJob;
  pins: Pin[];
  fitsMachine: boolean;
  /** The lower it is, the closer the job is to what a developer would run. */
  penalty: number;
}

const UNUSUAL =
  /nightly|(?<!-)latest|beta|alpha|canary|\bdev\b|-ea\b|\drc|pypy|graal|\d\.\d+t\b|arm|aarch|i686|32|musl|alpine|wasm|cross|android|mingw|clang|valgrind|sanit|\b[atm]san|miri|msrv|min(imal|imum)?\b|lowest|oldest|legacy|coverage|downstream|integration|e2e/gi;
const NO_CHECK = /bench|fuzz|perf\b|codspeed|codeql|sonar/i;

const hasTests = ({ checks }: JobSteps) => checks.some(({ command }) => runsTests(command));
const versionOf = ({ pins }: JobChoice) => pins.map(({ version }) => version).join(" ");

function byPreference(a: JobChoice, b: JobChoice): number {
  const newestFirst = versionOf(b).localeCompare(versionOf(a), "en", { numeric: true });
  return a.penalty - b.penalty || Number(b.fitsMachine) - Number(a.fitsMachine) || (a.fitsMachine ? 0 : newestFirst);
}

/** Picks the entry of a job's matrix that Harness will run. */
async function choose(project: Project, job: ExpandedJob, { isOnMachine, variables }: Environment): Promise<JobChoice> {
  const title = `${posix.basename(job.file)} ${job.name}`;
  const choices: JobChoice[] = [];
  for (const { traits, steps } of job.variants) {
    const pins = await pinsOf(project, steps, job.file);
    const fitsMachine = (await Promise.all(pins.map(isOnMachine))).every(Boolean);
    const classified = classifySteps(steps, variables);
    const unusualWords =
      `${title} ${traits} ${pins.map(({ version }) => version).join(" ")}`.match(UNUSUAL)?.length ?? 0;
    const penalty = unusualWords + (classified.skipReason ? 10 : 0) + (hasTests(classified) ? 0 : 5);
    choices.push({ ...classified, job, pins, fitsMachine, penalty });
  }
  const noSteps = { setup: [], checks: [], notRun: [], skipReason: job.skipReason };
  const best = choices.sort(byPreference)[0] ?? { ...noSteps, job, pins: [], fitsMachine: true, penalty: 0 };
  // A matrix often gives its linters to one entry, or to an entry of their own. A step that names a linter may
  // instead remove it, for a toolchain that is too old.
  for (const other of choices.filter((each) => each !== best && each.skipReason === null)) {
    const lacking = other.checks.filter((step) => !best.checks.some((own) => labelOf(own) === labelOf(step)));
    best.checks.unshift(...lacking.filter(({ command }) => isLinter(command) && !mayEdit(command)));
    if (versionOf(other) !== versionOf(best)) continue;
    const rest = lacking.filter(({ command }) => !isLinter(command));
    best.notRun.push(
      ...rest.map((step) => ({ check: labelOf(step), reason: "belongs to another entry of the matrix" })),
    );
  }
  if (NO_CHECK.test(title)) best.skipReason ??= "is a benchmark, a fuzzer or a scanner";
  const publishes = PUBLISHES.test(job.name) || best.notRun.some(({ reason }) => reason === "publishes");
  if (publishes && !hasTests(best) && PUBLISHES.test(title)) best.skipReason ??= "publishes";
  return best;
}

/**
 * Why a job cannot join those already taken. All jobs share one checkout, with one set of toolchains and dependencies.
 */
function conflictOf(choice: JobChoice, taken: JobChoice[]): string | null {
  for (const other of taken) {
    const conflicting = choice.pins.find(({ tool, version }) =>
      other.pins.some((pin) => pin.tool === tool && pin.version !== version),
    );
    const matters = hasTests(choice) || conflicting?.tool === "rust" || conflicting?.tool === "java";
    if (conflicting && matters && !(choice.fitsMachine && other.fitsMachine))
      return `needs ${conflicting.tool} ${conflicting.version}`;
    if (!hasTests(choice) || !hasTests(other)) continue;
    if (choice.penalty > other.penalty && !/integration|e2e/i.test(choice.job.name))
      return "is a variant of another job";
    const [own, others] = [choice, other].map(({ setup }) =>
      setup.filter(({ installsProject }) => installsProject).map(labelOf),
    );
    const programOf = (label: string) => label.replace(/^((?:cd \S+ && )*\S+).*/s, "$1");
    if (own?.some((label) => !others?.includes(label) && others?.map(programOf).includes(programOf(label))))
      return "installs other dependencies";
  }
  return null;
}

/** Drops the steps at a job's start that an earlier job has run. Later repeats stay, since their result may differ. */
function withoutRepeats(jobs: Step[][]): Step[] {
  const kept: Step[] = [];
  for (const steps of jobs) {
    const seen = new Set(kept.map(labelOf));
    const firstNew = steps.findIndex((step) => !seen.has(labelOf(step)));
    if (firstNew >= 0) kept.push(...steps.slice(firstNew));
  }
  return kept;
}

/** How the repository's own pull-request workflows install and check it. */
export async function workflowCommands(
  project: Project,
  files: string[],
  environment: Environment,
): Promise<WorkflowCommands> {
  const choices = await Promise.all(
    (await pullRequestJobs(project, files)).map((job) => choose(project, job, environment)),
  );
  const taken: JobChoice[] = [];
  const notRun = new Map<string, NotRun>();
  for (const choice of choices.sort(byPreference)) {
    const reason = choice.skipReason ?? (choice.checks.length > 0 ? conflictOf(choice, taken) : null);
    const left = reason ? [{ check: `${posix.basename(choice.job.file)}: ${choice.job.name}`, reason }] : choice.notRun;
    for (const each of left) notRun.set(each.check, each);
    if (reason === null && choice.checks.length > 0) taken.push(choice);
  }
  // Jobs with tests come last, so that their versions stay installed and a quick check fails before a slow one.
  const inOrder = taken.toSorted((a, b) => Number(hasTests(a)) - Number(hasTests(b)));
  const setup = inOrder.flatMap((choice) =>
    choice.setup.map((step) => ({
      ...step,
      isRequired: step.installsProject && (hasTests(choice) || choice === taken[0]),
    })),
  );
  const isSame = (a: Step, b: Step) => labelOf(a) === labelOf(b);
  return {
    files: [...new Set(taken.map(({ job }) => job.file))],
    setup: setup
      .filter((step, index) => setup.findIndex((other) => isSame(other, step)) === index)
      .map((step) => ({ ...step, isRequired: setup.some((other) => other.isRequired && isSame(other, step)) })),
    checks: withoutRepeats(inOrder.map(({ checks }) => checks)),
    pins: taken.flatMap(({ pins }) => pins),
    notRun: [...notRun.values()].filter(
      ({ check }) => !taken.some(({ checks }) => checks.some((step) => labelOf(step) === check)),
    ),
  };
}
