// Months of simulated time, in which only labels and the two schedules start anything. SOAK_SEED picks the faults.
import fc from "fast-check";
import { expect, it } from "vitest";
import { ONE_JOB, REUSABLE, SCHEDULED } from "../support/actions/index.js";
import { hostedProject } from "../support/hosted.js";
import { effectOf, WORK } from "../support/recovery.js";
import { git } from "../support/repository.js";
import { analysis, task } from "../support/script.js";

const SEED = Number(process.env.SOAK_SEED ?? 17);
const ISSUES = Number(process.env.SOAK_ISSUES ?? 200);
const [HOURLY, DAILY] = Object.keys(SCHEDULED);
const HOUR = 3_600_000;
const LONGEST_BURST_HOURS = 72;

const CONFIG = {
  sandbox: { mode: "none" },
  agents: { executor: { max_retries: 10 }, reviewer: { min_iterations: 1 } },
  server: { retry_backoff_ms: 1, max_backoff_ms: 1 },
  learn: { min_runs: 50, max_runs: 50 },
};

/** Decides which faults happen, and counts them. */
function faultsOf(seed) {
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 9999 })), { seed, numRuns: 100_000 });
  const counts = {};
  const below = (limit) => Math.floor((draws.pop() / 10_000) * limit);
  const happens = (name, percent) => below(1000) < percent * 10 && Boolean((counts[name] = (counts[name] ?? 0) + 1));
  return { counts, below, happens };
}

it(`${ISSUES} issues each get one pull request, and an idle month takes 30 jobs`, { timeout: 2 * HOUR }, async () => {
  const { counts, below, happens } = faultsOf(SEED);
  const down = { provider: false, github: false };
  const answering = (replies) => () =>
    down.provider ? [{ status: 503, headers: { "retry-after": "0" }, body: { error: { message: "Down" } } }] : replies;
  const work = () => {
    if (happens("moved bases", 15)) github.commit("main", { "NEWS.md": `${counts["moved bases"]}\n` }, "Add news");
    return answering(WORK)();
  };
  const script = {
    analyst: answering([analysis({ plan: { summary: "Spell it right.", tasks: [task("T1")] } })]),
    executor: work,
  };
  const workflows = { "harness.yml": ONE_JOB, ...SCHEDULED };
  const project = await hostedProject({ script, config: CONFIG, workflows, seed: SEED, runners: 3 });
  const { github, actions } = project;
  const isAwake = () => !github.settings.workflowStates[HOURLY]?.startsWith("disabled");
  const unfinished = () => project.stateFile("active.json")?.runs ?? [];

  actions.onDispatch = () => (happens("lost dispatches", 5) ? "drop" : happens("doubled dispatches", 5) && "duplicate");
  github.intercept = (request) => {
    if (down.github) return { status: 403, message: "API rate limit exceeded" };
    if (effectOf(request) === null) return;
    if (happens("killed jobs", 0.3)) return actions.jobOf(request).kill();
    if (happens("lost runners", 0.3)) return actions.runOf(request).lose();
    if (request.when === "after" && happens("lost replies", 2)) return "drop";
  };

  let hour = 0;
  async function passHour(lateness = 5) {
    actions.clock.advance(HOUR);
    const wasAwake = isAwake();
    const isDaily = ++hour % 24 === 0;
    if (!happens("dropped schedules", lateness)) actions.schedule(HOURLY);
    if (isDaily) actions.schedule(DAILY);
    await project.idle();
    if (wasAwake && !isAwake()) counts["times asleep"] = (counts["times asleep"] ?? 0) + 1;
  }

  const hasPull = (number) => github.pulls().some(({ head }) => head.ref === `harness/GH-${number}`);
  const numbers = [];
  while (numbers.length < ISSUES) {
    const size = Math.min(1 + below(12), ISSUES - numbers.length);
    const burst = Array.from({ length: size }, (_, index) => (numbers.length + index === 0 ? 1 : project.openIssue()));
    numbers.push(...burst);
    workflows["harness.yml"] = happens("bursts in the reusable workflow", 20) ? REUSABLE : ONE_JOB;
    down.provider = happens("provider outages", 12);
    down.github = happens("GitHub outages", 12);
    for (const number of burst) {
      const event = github.labelIssue(number);
      if (!happens("missed labels", 4)) actions.trigger("issues", event);
    }
    const started = hour;
    do {
      await passHour();
      down.provider = down.github = false;
      expect(hour - started, JSON.stringify({ burst, unfinished: unfinished() })).toBeLessThan(LONGEST_BURST_HOURS);
    } while (unfinished().length > 0 || !burst.every(hasPull));

    for (const pull of github.pulls().filter(({ state }) => state === "open")) github.mergePull(pull.number);
    for (const number of burst) github.closeIssue(number);
    for (let quiet = 3 + below(48); quiet > 0; quiet--) await passHour();
  }

  github.intercept = null;
  for (let quiet = 0; quiet < 48; quiet++) await passHour(0);
  const jobs = () => actions.runs.flatMap((run) => run.jobs).length;
  const before = jobs();
  for (let quiet = 0; quiet < 30 * 24; quiet++) await passHour(0);
  console.log({ seed: SEED, days: Math.round(hour / 24), jobs: before, idleMonth: jobs() - before, ...counts });

  expect(jobs() - before).toBe(30);
  expect(project.stateFile("active.json")).toMatchObject({ runs: [], pulls: [], cancelling: [], outage: null });
  expect(project.branches().filter((name) => name.startsWith("harness/work/"))).toEqual([]);
  expect(
    github
      .pulls()
      .map(({ head }) => head.ref)
      .sort(),
  ).toEqual(numbers.map((number) => `harness/GH-${number}`).sort());
  for (const number of numbers) {
    const pull = github.pulls().find(({ head }) => head.ref === `harness/GH-${number}`);
    expect(project.comment(number)).toContain(pull.html_url);
    expect(git(github.gitDir, "log", "--format=", "--name-status", `main..${pull.head.ref}`)).toBe("M\tgreet.sh");
  }
});
