import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { loadAgent } from "../../actions/lib/agent/definition.js";
import { runExecutor } from "../../actions/lib/agent/roles/executor.js";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { configSchema } from "../../actions/lib/config/schema.js";
import { createModel } from "../../actions/lib/model/client.js";
import { resolveEndpoints } from "../../actions/lib/model/endpoints.js";
import { assignmentSchema } from "../../actions/lib/run/protocol.js";
import { runSchema } from "../../actions/lib/run/schema.js";
import { startModel } from "../../demo/model-server.js";
import { createRepository, GIT_ENV } from "../support/repository.js";

export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ISSUE = { title: "Greet by name", body: "greet() should take a name." };
export const TASK = {
  task_id: "greet",
  title: "Add the name",
  acceptance_criteria: [{ description: "It greets Ada", command: "node greet.js Ada | grep Ada" }],
};

export const call = (name, args) => ({ calls: [{ name, args }] });
export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const report = (fields = {}) =>
  call("submit_report", { execution_status: "success", self_check: { criteria_met: true }, ...fields });
export const openingOf = (request) => request.messages[1].content;
export const lastWords = (request) => request.messages.at(-1).content;

function workbenchIn(dir) {
  const run = async (command) => {
    const options = { cwd: dir, env: { ...process.env, ...GIT_ENV }, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync("bash", ["-c", command], options);
    return { exitCode: status, timedOut: false, output: stdout + stderr, durationMs: 1 };
  };
  return { dir, commandDir: dir, sandboxed: false, run, install: () => run("true"), leftOut: async () => [] };
}

/** A script is a function of the call's number, or a list of replies whose last one repeats. */
export async function scriptedAgent(role, script, { settings = {}, files = { "a.txt": "one\n" }, guide = null } = {}) {
  let calls = 0;
  const replyTo = Array.isArray(script) ? (index) => script[Math.min(index, script.length - 1)] : script;
  const server = await startModel((request) => replyTo(calls++, request));
  onTestFinished(() => server.close());

  const model = { backend: "openai", base_url: server.url, model: "scripted", context_tokens: 200_000, ...settings };
  const config = configSchema.parse({ agents: { planner: model, executor: model, reviewer: model } });
  const { dir } = createRepository(files);
  const events = [];
  const context = {
    definition: await loadAgent(PACKAGE_ROOT, config, role),
    model: createModel(resolveEndpoints(config, {}).endpoints[role]),
    workbench: workbenchIn(dir),
    config,
    secrets: new Secrets(),
    signal: new AbortController().signal,
    repository: { guide, files: Object.keys(files) },
    briefing: {},
    extraTools: [],
    observer: { beforeCall() {}, progress() {}, record: (event) => events.push(event) },
  };
  return { context, dir, events, requests: server.requests };
}

export function execute(context, { permanent = {}, rolling = [], current = {}, checks = [] } = {}) {
  const assignment = assignmentSchema.parse({
    protocol_version: 1,
    trace_id: "trace",
    round: 1,
    permanent: { issue: ISSUE, goal: "Let greet take a name", constraints: [], ci_command: "npm test", ...permanent },
    rolling,
    current: { kind: "task", task: TASK, rejection: null, findings: [], ...current },
  });
  return runExecutor(context, assignment, async () => checks);
}

export function runWith(fields) {
  return runSchema.parse({
    ...ISSUE,
    schema_version: 1,
    issue_id: "GH-1",
    content_hash: "hash",
    status: "running",
    phase: "executing",
    attempt: 1,
    lease: null,
    error: null,
    next_retry_at: null,
    started_at: "2026-01-01T00:00:00Z",
    finished_at: null,
    trace_id: "trace",
    branch: "harness/GH-1",
    pr_url: null,
    config_commit: "ba5e",
    base_branch: "main",
    base_commit: "ba5e",
    plan: { summary: "Let greet take a name", constraints: ["Add no package"], setup_command: null, ci_command: null },
    review_count: 0,
    review_passed: false,
    review_feedback: [],
    review_history: [],
    usage: {},
    ...fields,
  });
}
