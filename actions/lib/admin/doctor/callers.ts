import { readdir, readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";

export const WORKFLOWS_DIR = ".github/workflows";

const permissions = z.union([z.string(), z.record(z.string(), z.string())]).nullish();

const workflowSchema = z.object({
  on: z.union([
    z.string().transform((event) => ({ [event]: null })),
    z.array(z.string()).transform((events) => Object.fromEntries(events.map((event) => [event, null]))),
    z.record(
      z.string(),
      z
        .looseObject({ inputs: z.record(z.string(), z.unknown()).nullish() })
        .nullable()
        .catch(null),
    ),
  ]),
  permissions,
  jobs: z.record(
    z.string(),
    z.object({
      if: z.coerce.string().default(""),
      uses: z.string().default(""),
      steps: z.array(z.object({ uses: z.string().default("") })).default([]),
      permissions,
    }),
  ),
});

type Workflow = z.infer<typeof workflowSchema>;

/** A workflow that calls Harness to start runs. */
export interface Caller {
  path: string;
  text: string;
  on: Workflow["on"];
  /** The `if` of the job that starts runs. */
  condition: string;
  /** The permissions of the job that publishes. Null when they are left to the repository's default. */
  permissions: string | Record<string, string> | null;
}

/** The workflows that still name the examples' placeholder for Harness's owner. */
export function ownerlessAmong(workflows: Map<string, string>): string[] {
  return [...workflows].filter(([, text]) => /uses: ["']?OWNER\//.test(text)).map(([path]) => path);
}

export function runsSweep(workflow: string): boolean {
  return /\/sweep(\.yml)?(@|$)/m.test(workflow) && /\bschedule\b/.test(workflow);
}

/** What is wrong with a caller that also holds the schedules. */
export function oneFileCost(path: string): string {
  return (
    `${path} also holds the schedules. Its sweep is billed even when idle, and after 60 quiet days in a public ` +
    "repository GitHub switches off the whole file, labels included."
  );
}

export function isWorkflowFile(path: string): boolean {
  return posix.dirname(path) === WORKFLOWS_DIR && /\.ya?ml$/.test(path);
}

/** The workflow, or why it cannot be read. */
export function parseWorkflow(text: string): Workflow | string {
  try {
    const parsed = workflowSchema.safeParse(parse(text.replace(/\r\n?/g, "\n"), { logLevel: "error" }));
    return parsed.data ?? `\`${parsed.error.issues[0]?.path.join(".") || "on"}\` is missing or malformed`;
  } catch (error) {
    return messageOf(error).replace(/:?\n[^]*/, "");
  }
}

function callerOf(path: string, text: string, all: string[]): Caller[] {
  const workflow = parseWorkflow(text);
  if (typeof workflow === "string") return [];
  // A copy of Harness may have any name, so its one-job action is also recognised by a sweep action from the same
  // repository.
  const isOneJob = (uses: string) => {
    const [, repo, name = ""] = /^([^/]+\/([^/@]+))@/.exec(uses) ?? [];
    return repo !== undefined && (/^harness$/i.test(name) || all.some((one) => one.includes(`${repo}/actions/sweep@`)));
  };
  const jobWith = (action: string) =>
    Object.values(workflow.jobs).find(
      ({ uses, steps }) =>
        /\/\.github\/workflows\/harness\.yml(@|$)/.test(uses) ||
        steps.some((step) => isOneJob(step.uses) || step.uses.includes(`/actions/${action}@`)),
    );
  const [starter, publisher] = [jobWith("plan"), jobWith("reconcile")];
  if (!starter || !publisher) return [];
  const granted = publisher.permissions ?? workflow.permissions ?? null;
  return [{ path, text, on: workflow.on, condition: starter.if, permissions: granted }];
}

/** `workflows` maps each workflow's path to its text. */
export function callersIn(workflows: Map<string, string>): Caller[] {
  return [...workflows].flatMap(([path, text]) => callerOf(path, text, [...workflows.values()]));
}

/** A checkout's workflows by path, whether or not they are committed. */
export async function workflowsIn(root: string): Promise<Map<string, string>> {
  const names = await readdir(join(root, WORKFLOWS_DIR)).catch(() => []);
  const paths = names.map((name) => `${WORKFLOWS_DIR}/${name}`).filter(isWorkflowFile);
  const read = (path: string) => readFile(join(root, path), "utf8").catch(() => "");
  return new Map(await Promise.all(paths.map(async (path) => [path, await read(path)] as const)));
}
