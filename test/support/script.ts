import { onTestFinished } from "vitest";
import { startModel } from "../../demo/model-server.js";

/** A repository whose one script is wrong, and the words that a scripted model needs to mend it. */
export const GREETER = {
  "greet.sh": "echo hullo\n",
  "ci.sh": "bash -n greet.sh\n",
};
export const ISSUE = { title: "Spell the greeting right", body: "`greet.sh` should print hello." };
export const MENDED = "echo hello\n";
export const GREETS = { description: "It prints hello", command: "bash greet.sh | grep -qx hello" };

export const call = (name, args = {}) => ({ calls: [{ name, args }] });
export const write = (path, content) => call("write_file", { path, content });
export const shell = (command) => call("run", { command });

export const SCORES = { goal_clarity: 5, acceptance_coverage: 5, boundaries: 5, dependencies: 5, feasibility: 5 };
export const analysis = (fields = {}) =>
  call("submit_analysis", {
    type: "DEV",
    subtype: "FIX",
    scores: SCORES,
    specs: [{ id: "SPEC-1", text: "The greeting is spelt right." }],
    ...fields,
  });
export const task = (task_id, fields = {}) => ({
  task_id,
  title: `Do ${task_id}`,
  acceptance_criteria: [GREETS],
  ...fields,
});
export const plan = (tasks = [task("T1")], fields = {}) =>
  call("submit_plan", { summary: "Mend it.", tasks, ...fields });
export const SELF_CHECK = { criteria_met: true, constraints_kept: true, tests_pass: true };
export const report = (execution_status = "success", fields = {}) =>
  call("submit_report", {
    execution_status,
    self_check: SELF_CHECK,
    context_summary: { done: "The work." },
    ...fields,
  });
export const amendment = (changes = [], summary = "") => call("submit_amendment", { changes, summary });
export const propose = (setup, ci) => call("submit_commands", { setup, ci });
export const pass = (fields = {}) => call("submit_review", { verdict: "PASS", summary: "It is right.", ...fields });
export const finding = (severity = "major", issue = "It lacks a comment.") => ({
  file: "greet.sh",
  line: 1,
  severity,
  issue,
});
export const fail = (fields = {}) =>
  call("submit_review", { verdict: "FAIL", summary: "It is not right yet.", feedback: [finding()], ...fields });

/** The first user message: all that a conversation was told. */
export const opening = (request) => request.messages.find(({ role }) => role === "user").content;

const USUAL = {
  analyst: () => [analysis()],
  planner: () => [plan()],
  // Each later round changes something, as a fixer does.
  executor: (_, index) => [write("greet.sh", `${MENDED}${"# Greets.\n".repeat(index)}`), report()],
  reviewer: () => [pass()],
  arbiter: () => [amendment()],
  repairer: () => [propose("", "")],
  profiler: () => [call("submit_profile", { rules: [] })],
};

/**
 * A scripted model on loopback. A role's script is a list with the replies of each of its conversations, or a function
 * from (request, the conversation's index) to that conversation's replies; one that is left out does the usual thing.
 * A conversation that outlasts its replies hears the last again.
 */
export async function scriptedModel(script = {}) {
  const server = await startModel(responderFor(script));
  onTestFinished(() => server.close());
  const conversations = (role) => server.requests.filter((request) => request.role === role && request.turn === 0);
  return { ...server, conversations };
}

export function responderFor(script) {
  const started = {};
  return async (request) => {
    const { role, turn } = request;
    if (request.tools[0]?.function.name === "echo") return script.doctor?.(request) ?? call("echo", { word: "ready" });
    if (turn === 0) started[role] = (started[role] ?? 0) + 1;
    const index = (started[role] ?? 0) - 1;
    const own = script[role];
    const replies =
      (typeof own === "function" ? await own(request, index) : own?.[index]) ?? USUAL[role](request, index);
    const reply = replies[Math.min(turn, replies.length - 1)];
    return reply.then ? await reply : reply;
  };
}

/** A config that points every role at `model`. JSON is YAML. */
export function configFor(model, { agents = {}, server = {}, ci = {}, ...rest } = {}) {
  const price = { input: 1, cached: 0.1, output: 2 };
  const role = (name) => ({
    backend: "openai",
    base_url: model.url,
    model: `scripted-${name}`,
    price,
    ...agents[name],
  });
  const roles = Object.fromEntries(["planner", "executor", "reviewer"].map((name) => [name, role(name)]));
  const config = {
    agents: { ...agents, ...roles },
    server: { retry_backoff_ms: 1, ...server },
    ci: { command: "bash ci.sh", ...ci },
    ...rest,
  };
  return JSON.stringify(config, null, 2);
}
