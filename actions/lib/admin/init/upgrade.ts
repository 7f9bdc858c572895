// Moves the schedules out of a caller that has them, into the two files that `harness init` writes today.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, parseDocument, type Document, type Pair, type YAMLMap } from "yaml";
import { Failure } from "../../base/failure.js";
import { DAILY_WORKFLOW, HOURLY_WORKFLOW } from "../../run/names.js";
import { WORKFLOWS_DIR, type Caller } from "../doctor/callers.js";

interface Job {
  uses?: string;
  if?: string | boolean;
  needs?: string | string[];
  with?: object;
  outputs?: object;
  steps?: Job[];
  id?: string;
}

interface Workflow {
  on: { schedule?: { cron: string }[] };
  jobs: Record<string, Job>;
  permissions?: unknown;
  env?: unknown;
  defaults?: unknown;
}

/** The job itself or its step, whichever calls one of the named workflows or actions. */
function callIn(job: Job, names: string): Job | undefined {
  const pattern = new RegExp(`/(workflows/(${names})\\.yml|actions/(${names}))(@|$)`);
  return [job, ...(job.steps ?? [])].findLast(({ uses = "" }) => pattern.test(uses));
}

const WEEKLY = /^\d+ \d+ \* \* \w+$/;
const SCHEDULE_TEST = /^github\.event(_name == 'schedule'|\.schedule [!=]= '[^']*')$/;

/** The parts of a job's `if` that do not choose its schedule. Null if they cannot be told from those that do. */
function guardsOf(job: Job | undefined): string[] | null {
  const condition = String(job?.if ?? "").trim();
  const parts = condition.replace(/^\$\{\{(.*)\}\}$/s, "$1").split("&&");
  const guards = parts.map((part) => part.trim()).filter((part) => part !== "" && !SCHEDULE_TEST.test(part));
  return guards.some((part) => /schedule|\|\|/.test(part)) ? null : guards;
}

/** Cuts whole lines, so that the rest of the file stays as its author wrote it. */
function withoutKey(text: string, path: [string, string]): string {
  const parent = parseDocument(text).get(path[0]);
  const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path[1]) : undefined;
  const { key, value } = pair ?? ({} as Pair);
  if (!isNode(key) || !isNode(value)) return text;
  const before = text.slice(0, key.range![0]).replace(/(?<=\n)(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*$/, "");
  return before + text.slice(value.range![1] - 1).replace(/^.*\r?\n?/, "");
}

/** An example's name and triggers, with the user's own jobs and what those inherit. */
function scheduled(example: string, { permissions, env, defaults }: Workflow, own: Partial<Workflow>): string {
  const file = parseDocument(example) as Document<YAMLMap>;
  file.delete("jobs");
  for (const [key, value] of Object.entries({ permissions, env, defaults, ...own })) if (value) file.set(key, value);
  return file.toString({ lineWidth: 0 });
}

/** The new text of the three files, by path. The jobs keep their runners, secrets, versions and guards. */
export function splitCaller({ path, text }: Caller, examples: { hourly: string; daily: string }): Map<string, string> {
  const refuse = (why: string) =>
    new Failure("config", `${path} is left as it is, because ${why}. Upgrade it by hand, from Harness's examples/.`);
  const workflow = parseDocument(text).toJS() as Workflow;
  const jobs = Object.entries(workflow.jobs);
  const [sweepId, sweep] = jobs.find(([, job]) => callIn(job, "sweep")) ?? [];
  const [learnId, learn] = jobs.find(([, job]) => callIn(job, "learn")) ?? [];
  if (!sweepId || !sweep) throw refuse("none of its jobs runs the sweep");
  const kept = jobs.filter(([id]) => id !== sweepId && id !== learnId);
  const isTied = (job: Job) => [job.needs].flat().some((id) => id && [sweepId, learnId].includes(id));
  const mayUseSchedule = (job: Job) => !job.needs && !callIn(job, "harness|plan") && !/label/.test(String(job.if));
  const [other] = kept.find(([, job]) => isTied(job) || mayUseSchedule(job)) ?? [];
  if (other) throw refuse(`its job "${other}" may need the schedule too`);
  if (sweep.needs || sweepId === learnId || callIn(sweep, "plan"))
    throw refuse(`its job "${sweepId}" does more than sweep`);

  const [sweepGuards, learnGuards] = [guardsOf(sweep), guardsOf(learn)];
  if (!sweepGuards || !learnGuards || learn?.needs)
    throw refuse("its scheduled jobs have conditions that cannot be moved");
  const crons = workflow.on.schedule ?? [];
  const ofLessons = crons.find(({ cron }) => String(learn?.if).includes(`== '${cron}'`));
  const schedule = crons.filter((each) => each !== ofLessons);
  if (schedule.length === 0) throw refuse("its sweep has no schedule");
  if (learn && !WEEKLY.test(ofLessons?.cron ?? "") && !learnGuards.includes("false"))
    throw refuse(`its job "${learnId}" is not on a weekly schedule, and would be afterwards`);

  const moved = [sweepId, learnId].flatMap((id): [string, string][] => (id ? [["jobs", id]] : []));
  const caller = moved.reduce(withoutKey, withoutKey(text, ["on", "schedule"]));
  delete workflow.on.schedule;
  const cut = parseDocument(caller);
  if (cut.errors.length > 0 || !isDeepStrictEqual(cut.toJS(), { ...workflow, jobs: Object.fromEntries(kept) }))
    throw refuse("its schedule and jobs do not stand on lines of their own");

  sweep.if = sweepGuards.join(" && ") || undefined;
  const call = callIn(sweep, "sweep")!;
  call.with = { workflow: posix.basename(path), ...call.with };
  const hourly = scheduled(examples.hourly, workflow, { on: { schedule }, jobs: { sweep } });
  if (learn && call !== sweep)
    sweep.outputs = { ...sweep.outputs, "lessons-due": `\${{ steps.${(call.id ??= "sweep")}.outputs.lessons-due }}` };
  const isDue = ["needs.sweep.outputs.lessons-due == 'true'", ...learnGuards].join(" && ");
  const whenDue = learn && { learn: { ...learn, needs: "sweep", if: isDue } };
  return new Map([
    [`${WORKFLOWS_DIR}/${HOURLY_WORKFLOW}`, hourly],
    [`${WORKFLOWS_DIR}/${DAILY_WORKFLOW}`, scheduled(examples.daily, workflow, { jobs: { sweep, ...whenDue } })],
    [path, caller],
  ]);
}
