/**
 * A labelled one-task issue that passes three reviews, on the stand-ins for GitHub and Actions. The config is the
 * default, with a scripted model, a CI command and a setup command. Every REST and GraphQL request that the stand-in
 * gets is counted, and every push. The run is too short for a heartbeat. Then a second issue starts on the same base.
 */
import { ONE_JOB, REUSABLE } from "../../support/actions/index.js";
import { hostedProject } from "../../support/hosted.js";

const atMost = (name, value, unit, limit) => ({ name, value, unit, target: `at most ${limit}`, holds: value <= limit });
const setupsIn = (jobs) => jobs.flatMap(({ log }) => log.match(/Setting up: /g) ?? []).length;

async function deliver(project, number) {
  const run = await project.label(number);
  const { status, review_count: reviews } = project.state(`GH-${number}`) ?? {};
  if (status !== "succeeded" || reviews !== 3) throw new Error(`The run did not pass three reviews.\n${run.log}`);
  return run;
}

async function firstRun(name, caller, mostJobs) {
  const project = await hostedProject({ workflows: { "harness.yml": caller }, config: { setup: { command: "true" } } });
  const run = await deliver(project, 1);
  const { github, actions } = project;
  const pushes = github.count("git/push");
  const counts = [
    atMost(`${name}: jobs`, actions.runs.flatMap(({ jobs }) => jobs).length, "jobs", mostJobs),
    atMost(`${name}: GitHub API requests`, github.count() - pushes, "requests", 40),
    atMost(`${name}: pushes`, pushes, "pushes", 12),
  ];
  return { project, run, counts };
}

export default async function measure() {
  const { project, run, counts } = await firstRun("reusable workflow", REUSABLE, 6);
  const oneJob = await firstRun("root action", ONE_JOB, 1);
  if (setupsIn([run.job("plan")]) !== 1) throw new Error(`The log shows no setup, so none can be counted.\n${run.log}`);
  const second = await deliver(project, project.openIssue());
  const legs = run.jobs.filter(({ id }) => id === "review");

  return [
    ...counts,
    ...oneJob.counts,
    atMost("setups in the review legs", setupsIn(legs), "setups", 0),
    { ...atMost("setups in reconcile", setupsIn([run.job("reconcile")]), "setups", 0), note: "so no check ran again" },
    {
      ...atMost("setups in a second run's plan job", setupsIn([second.job("plan")]), "setups", 0),
      note: "the same base and acceptance command; a new command needs setup, but CI does not run again",
    },
  ];
}
