import { resolveAction } from "./definitions.js";
import { holds, texts } from "./expressions.js";
import { Machine } from "./machine.js";

function runnerVariables(github) {
  const exposed = Object.entries(github).filter(([name]) => name !== "token" && name !== "event");
  const variables = exposed.map(([name, value]) => [`GITHUB_${name.toUpperCase()}`, value]);
  return { CI: "true", GITHUB_ACTIONS: "true", RUNNER_OS: "Linux", ...Object.fromEntries(variables) };
}

/** A job, or one leg of a matrix, that got a runner. */
export class Job {
  result = null;
  log = "";
  summary = "";
  outputs = {};
  #definition;
  #contexts;
  #machine;
  #show;
  #annotations = [];
  #step = null;
  #failed = false;
  #cancelled = false;
  #dead = false;

  constructor({ id, definition, contexts, site, token }) {
    const leg = Object.values(contexts.matrix ?? {}).join(", ");
    Object.assign(this, { id, name: leg ? `${id} (${leg})` : id, token });
    this.#definition = definition;
    this.#contexts = {
      ...contexts,
      github: { ...contexts.github, job: id, token },
      secrets: { ...contexts.secrets, GITHUB_TOKEN: token },
      steps: {},
    };
    this.#show = site.github.showJob(Number(contexts.github.run_id), Number(contexts.github.run_attempt), this.name);
    this.#machine = new Machine(site, contexts.github.event, (text) => (this.log += text));
  }

  get frozen() {
    return this.#machine.frozen;
  }

  #wants(step) {
    const status = { success: !this.#failed && !this.#cancelled, failure: this.#failed, cancelled: this.#cancelled };
    return !this.#dead && holds(step.if, this.#contexts, status);
  }

  async #runStep(step) {
    const contexts = this.#contexts;
    const { main, variables } = resolveAction(step, contexts);
    const env = { ...contexts.env, ...texts(step.env, contexts), ...runnerVariables(contexts.github), ...variables };
    this.#step = step;
    const { code, outputs, exported, summary } = await this.#machine.run(main, env);
    this.#step = null;
    Object.assign(contexts.env, exported);
    this.summary += summary;
    const outcome = code === 0 ? "success" : "failure";
    const conclusion = step["continue-on-error"] ? "success" : outcome;
    this.#failed ||= conclusion === "failure";
    return { outputs, outcome, conclusion };
  }

  #sentOutputs() {
    const masked = Object.values(this.#contexts.secrets).filter(Boolean);
    const outputs = Object.entries(texts(this.#definition.outputs, this.#contexts));
    return Object.fromEntries(outputs.filter(([, value]) => value && !masked.some((secret) => value.includes(secret))));
  }

  async run() {
    const contexts = this.#contexts;
    contexts.env = texts(this.#definition.env, contexts);
    for (const step of this.#definition.steps) {
      const skipped = { outputs: {}, outcome: "skipped", conclusion: "skipped" };
      const ended = this.#wants(step) ? await this.#runStep(step) : skipped;
      if (step.id) contexts.steps[step.id] = ended;
    }
    if (!this.#dead) this.outputs = this.#sentOutputs();
    this.#machine.wipe();
    if (this.#cancelled) this.result = "cancelled";
    else this.result = this.#failed || this.#dead ? "failure" : "success";
    this.#show({ conclusion: this.result, annotations: this.#annotations });
  }

  /** GitHub is known to show the reason once the job has ended, and may show it `atOnce`. */
  cancel({ reason = "The job has exceeded the maximum execution time of 30m0s", atOnce = false } = {}) {
    if (this.#cancelled) return;
    this.#cancelled = true;
    this.#annotations = [reason, "The operation was canceled."];
    if (atOnce) this.#show({ annotations: [reason] });
    if (this.#step && !this.#wants(this.#step)) this.#machine.interrupt();
  }

  /** As when the runner's machine is shut down: the step is signalled, and the job fails. */
  shutDown() {
    this.#dead = true;
    this.#machine.interrupt();
  }

  kill() {
    this.#dead = true;
    this.#machine.kill();
  }

  freeze() {
    this.#machine.freeze();
  }

  thaw() {
    this.#machine.thaw();
  }
}
