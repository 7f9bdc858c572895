import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Project } from "../../project.js";
import { expand, mayHold, needsSecret, valueOf, type Scope } from "./expressions.js";
import { readCompositeAction, readWorkflow, type Workflow, type WorkflowJob, type WorkflowStep } from "./schema.js";

type Entry = Record<string, unknown>;

/** GitHub's own limit. */
const MAX_ENTRIES = 256;

const entries = z.array(z.record(z.string(), z.unknown())).default([]);
const matrixSchema = z.object({ include: entries, exclude: entries }).catchall(z.array(z.unknown()));

/** A matrix's entries, as GitHub forms them. Null when another job computes it. */
function matrixEntries(written: unknown, scope: Scope): Entry[] | null {
  if (written === undefined) return [{}];
  const whole = z.record(z.string(), z.unknown()).safeParse(valueOf(written, scope)).data;
  const expanded = whole && Object.entries(whole).map(([key, values]) => [key, valueOf(values, scope)]);
  const matrix = matrixSchema.safeParse(expanded && Object.fromEntries(expanded)).data;
  if (!matrix) return null;

  const { include, exclude, ...axes } = matrix;
  const agrees = (entry: Entry, other: Entry, keys: string[]) =>
    keys.every((key) => isDeepStrictEqual(entry[key], other[key]));
  let product: Entry[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    product = product.flatMap((entry) => values.map((value) => ({ ...entry, [key]: value }))).slice(0, MAX_ENTRIES * 4);
  }
  const kept = product.filter((entry) => !exclude.some((other) => agrees(entry, other, Object.keys(other))));
  const added = include.filter((extra) => {
    const shared = Object.keys(extra).filter((key) => key in axes);
    const extended = kept.filter((entry) => agrees(entry, extra, shared));
    for (const entry of extended) Object.assign(entry, extra);
    return extended.length === 0;
  });
  return [...kept, ...added];
}

/** A step with its expressions expanded. A value that cannot be known is null. */
export interface JobStep {
  name: string;
  run: string | null;
  uses: string | null;
  with: Record<string, string | null>;
  env: Record<string, string | null>;
  folder: string;
  /** Why it cannot run here, if that is plain from the workflow alone. */
  skipReason: string | null;
}

/** A job with one entry of its matrix. */
interface JobVariant {
  /** The entry's values and the runner's labels. */
  traits: string;
  steps: JobStep[];
}

export interface ExpandedJob {
  file: string;
  name: string;
  /** Its variants that run on Linux. */
  variants: JobVariant[];
  /** Why it has no variants. */
  skipReason: string | null;
}

/** GitHub's own limit on nested workflows, which also ends a circle of them. */
const MAX_DEPTH = 10;
const NEEDS_SECRET = "needs a secret";
export const NEEDS_EVENT = "needs a value that only its workflow run has";

function expandAll(written: Record<string, string>, scope: Scope): Record<string, string | null> {
  return Object.fromEntries(Object.entries(written).map(([name, text]) => [name, expand(text, scope)]));
}

interface StepContext extends Omit<Scope, "env"> {
  env: JobStep["env"];
  defaults: Workflow["defaults"];
}

function scopeOf({ matrix, inputs, env }: StepContext): Scope {
  const known = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== null);
  return { matrix, inputs, env: Object.fromEntries(known) };
}

function withEnv(context: StepContext, written: Record<string, string>): StepContext {
  return { ...context, env: { ...context.env, ...expandAll(written, scopeOf(context)) } };
}

async function expandStep(project: Project, step: WorkflowStep, outer: StepContext, depth: number): Promise<JobStep[]> {
  const context = withEnv(outer, step.env);
  const scope = scopeOf(context);
  if (!mayHold(step.if, scope)) return [];
  const given = expandAll(step.with, scope);

  const manifest = ["action.yml", "action.yaml"]
    .map((name) => posix.join(step.uses ?? "", name))
    .find((path) => project.has(path));
  const action =
    step.uses?.startsWith("./") && manifest && depth < MAX_DEPTH && readCompositeAction(await project.read(manifest));
  if (action && !needsSecret(step)) {
    const inside = { ...context, inputs: { ...action.inputs, ...given }, defaults: {} };
    return (await Promise.all(action.runs.steps.map((each) => expandStep(project, each, inside, depth + 1)))).flat();
  }

  const run = step.run === undefined ? null : expand(step.run, scope);
  const folder = expand(step["working-directory"] ?? context.defaults["working-directory"] ?? ".", scope);
  const shell = expand(step.shell ?? context.defaults.shell ?? "bash", scope) ?? "bash";
  const unknowns = Object.keys(context.env).filter((name) => context.env[name] === null);
  const skipReasons: [boolean, string][] = [
    [needsSecret([step.run, step.env]), NEEDS_SECRET],
    [run === null || folder === null || unknowns.some((name) => step.run?.includes(name)), NEEDS_EVENT],
    [!/^(\S*\/)?(ba)?sh\b/.test(shell), `runs in ${shell}`],
    [valueOf(step["continue-on-error"], scope) === true, "may fail without failing its workflow"],
  ];
  const skipReason = step.run === undefined ? null : (skipReasons.find(([applies]) => applies)?.[1] ?? null);
  const name = expand(step.name ?? "", scope) ?? step.name ?? "";
  return [
    {
      name,
      run: run ?? step.run ?? null,
      uses: step.uses ?? null,
      with: given,
      env: context.env,
      folder: folder ?? ".",
      skipReason,
    },
  ];
}

function skipReasonOfJob(workflow: Workflow, job: WorkflowJob, isComputed: boolean): string | null {
  if (job.environment !== undefined) return "deploys to an environment";
  if (job.uses !== undefined && !job.uses.startsWith("./")) return "is a workflow of another repository";
  // GITHUB_TOKEN is often set for a whole job because one step needs it. Only a step that names it is left out.
  const given = JSON.stringify([workflow.env, job.env, job.with]).replace(/secrets\.GITHUB_TOKEN|github\.token/gi, "");
  if (needsSecret(given)) return NEEDS_SECRET;
  return isComputed ? NEEDS_EVENT : null;
}

async function jobsOf(project: Project, file: string, inputs: Scope["inputs"], depth: number): Promise<ExpandedJob[]> {
  const workflow = depth < MAX_DEPTH ? readWorkflow(await project.read(file)) : null;
  if (!workflow) return [];
  const top = {
    matrix: {},
    env: {},
    inputs: { ...workflow.on.workflow_call?.inputs, ...inputs },
    defaults: workflow.defaults,
  };
  const jobs: ExpandedJob[] = [];
  for (const [id, job] of Object.entries(workflow.jobs)) {
    if (!mayHold(job.if, scopeOf(top))) continue;
    const entries = matrixEntries(job.strategy.matrix, scopeOf(top));
    const skipReason = skipReasonOfJob(workflow, job, entries === null);
    const name = job.name?.includes("${{") === false ? job.name : id;
    const own: ExpandedJob = { file, name, variants: [], skipReason };
    const called = new Map<string, ExpandedJob>();
    for (const matrix of skipReason === null ? (entries ?? []) : []) {
      const defaults = { ...top.defaults, ...job.defaults };
      const context = withEnv(withEnv({ ...top, matrix, defaults }, workflow.env), job.env);
      const scope = scopeOf(context);
      const labels = expand(JSON.stringify(job["runs-on"] ?? "").replaceAll("\\n", " "), scope) ?? "";
      if (/windows|macos/i.test(labels) || valueOf(job["continue-on-error"], scope) === true) continue;
      if (job.uses === undefined) {
        const steps = await Promise.all(job.steps.map((step) => expandStep(project, step, context, depth)));
        const values = Object.values(matrix).map((value) => JSON.stringify(value));
        own.variants.push({ traits: `${values.join(" ")} ${labels}`, steps: steps.flat() });
        continue;
      }
      const given = Object.fromEntries(Object.entries(job.with).map(([name, value]) => [name, valueOf(value, scope)]));
      for (const inner of await jobsOf(project, posix.normalize(job.uses), given, depth + 1)) {
        const earlier = called.get(inner.name)?.variants ?? [];
        called.set(inner.name, { ...inner, variants: [...earlier, ...inner.variants] });
      }
    }
    jobs.push(...(called.size > 0 ? called.values() : [own]));
  }
  return jobs.map((job) => ({
    ...job,
    skipReason: job.variants.length > 0 ? null : (job.skipReason ?? "has no Linux entry that must pass"),
  }));
}

/** The jobs that opening a pull request starts. Those of `pull_request_target` are not checks of its code. */
export async function pullRequestJobs(project: Project, files: string[]): Promise<ExpandedJob[]> {
  const jobs: ExpandedJob[] = [];
  for (const file of files) {
    const trigger = readWorkflow(await project.read(file))?.on.pull_request;
    const types = [trigger?.types ?? "opened"].flat();
    if (trigger && types.some((type) => /^(opened|synchronize)$/.test(type)))
      jobs.push(...(await jobsOf(project, file, {}, 0)));
  }
  return jobs;
}
