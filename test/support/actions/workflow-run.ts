import pLimit from "p-limit";
import { holds, texts } from "./expressions.js";
import { Job } from "./job.js";
import { legsOf, worstOf } from "./matrix.js";

const needsOf = (definition) => [definition.needs ?? []].flat();

export class WorkflowRun {
  status = "queued";
  conclusion = null;
  attempt = 0;
  /** Of every attempt, in the order in which they started. */
  jobs = [];
  outputs = {};
  held = false;
  finished = Promise.resolve();
  #site;
  #workflow;
  #github;
  /** By job id: `{ result, outputs }`. */
  #ended = {};
  #passedLegs = new Map();
  #cancelled = false;
  #halted = false;
  #silent = false;

  constructor(site, workflow, github) {
    Object.assign(this, { id: Number(github.run_id), event: github.event_name });
    this.#site = site;
    this.#workflow = workflow;
    this.#github = github;
    this.#report("queued");
  }

  get log() {
    return this.jobs.map(({ name, result, log }) => `=== ${name}: ${result}\n${log}`).join("\n");
  }

  get running() {
    return this.jobs.filter(({ result }) => result === null);
  }

  job(name) {
    return this.jobs.findLast((job) => job.name === name || job.id === name);
  }

  #report(status, conclusion = null) {
    Object.assign(this, { status, conclusion });
    if (this.#silent) return;
    this.#site.github.setWorkflowRun(this.id, { status, conclusion, attempt: Math.max(1, this.attempt) });
  }

  #ancestors(id) {
    return needsOf(this.#workflow.jobs[id]).flatMap((need) => [need, ...this.#ancestors(need)]);
  }

  #contexts(id) {
    const needs = Object.fromEntries(needsOf(this.#workflow.jobs[id]).map((need) => [need, this.#ended[need]]));
    const github = { ...this.#github, run_attempt: String(this.attempt) };
    return { github, needs, inputs: this.#workflow.inputs, vars: {} };
  }

  #wants(id) {
    const results = this.#ancestors(id).map((ancestor) => this.#ended[ancestor].result);
    const status = {
      success: !this.#cancelled && results.every((result) => result === "success"),
      failure: results.includes("failure"),
      cancelled: this.#cancelled,
    };
    return !this.#halted && holds(this.#workflow.jobs[id].if, this.#contexts(id), status);
  }

  async #runLeg(id, matrix) {
    if (!this.#wants(id)) return { result: "cancelled", outputs: {} };
    const earlier = this.#site.onJob(this);
    if (earlier) {
      this.jobs.push(earlier);
      return earlier;
    }
    const { jobs, env, permissions, secrets } = this.#workflow;
    const definition = { ...jobs[id], env: { ...env, ...jobs[id].env } };
    const token = this.#site.github.jobToken(definition.permissions ?? permissions);
    const job = new Job({
      id,
      definition,
      contexts: { ...this.#contexts(id), matrix, secrets },
      site: this.#site,
      token,
    });
    this.jobs.push(job);
    this.#report("in_progress");
    await job.run();
    return job;
  }

  async #runJob(id) {
    if (!this.#wants(id)) return { result: "skipped", outputs: {} };
    const { strategy } = this.#workflow.jobs[id];
    const passed = this.#passedLegs.get(id) ?? new Map();
    this.#passedLegs.set(id, passed);
    const results = [];
    const outputs = {};
    const legs = legsOf(strategy, this.#contexts(id), this.#site.seed);
    await pLimit(strategy?.["max-parallel"] ?? Infinity).map(legs, async (matrix) => {
      if (strategy?.["fail-fast"] !== false && results.includes("failure")) return;
      const key = JSON.stringify(matrix);
      const leg = passed.get(key) ?? (await this.#site.onRunner(() => this.#runLeg(id, matrix)));
      if (leg.result === "success") passed.set(key, leg);
      results.push(leg.result);
      Object.assign(outputs, leg.outputs);
    });
    return { result: worstOf(results), outputs };
  }

  async #runAttempt() {
    const { jobs, inputs, outputs } = this.#workflow;
    const endings = {};
    const ending = (id) =>
      (endings[id] ??= Promise.all(needsOf(jobs[id]).map(ending)).then(async () => {
        this.#ended[id] ??= await this.#runJob(id);
      }));
    await Promise.all(Object.keys(jobs).map(ending));
    this.outputs = texts(outputs, { jobs: this.#ended, inputs });
    const results = Object.values(this.#ended).map(({ result }) => result);
    if (this.#halted) results.push("failure");
    this.#report("completed", this.#cancelled ? "cancelled" : worstOf(results));
  }

  start() {
    this.held = false;
    if (this.status !== "queued") return this;
    this.attempt += 1;
    this.finished = this.#runAttempt().catch((error) => {
      this.#site.faults.push(error);
      this.lose();
      this.#report("completed", "failure");
    });
    return this;
  }

  rerunFailedJobs() {
    if (this.status !== "completed") throw new Error("Only a completed workflow run can be re-run.");
    const ids = Object.keys(this.#ended);
    const failed = ids.filter((id) => ["failure", "cancelled"].includes(this.#ended[id].result));
    const after = ids.filter((id) => this.#ancestors(id).some((ancestor) => failed.includes(ancestor)));
    for (const id of after) this.#passedLegs.delete(id);
    for (const id of [...failed, ...after]) delete this.#ended[id];
    this.#cancelled = this.#halted = this.#silent = false;
    this.#report("queued");
    return this.start();
  }

  cancel({ force = false, atOnce = false } = {}) {
    if (this.status === "completed" && !this.#silent) return;
    this.#cancelled = true;
    this.#halted ||= force;
    const reason = "The run was canceled by @maintainer.";
    for (const job of this.running) if (!this.#wants(job.id)) job.cancel({ reason, atOnce });
    // GitHub stops waiting for a runner that does not answer only when it is forced to.
    const unanswered = this.#silent || this.running.some(({ frozen }) => frozen);
    if (!this.held && !(force && unanswered)) return;
    this.#site.github.setWorkflowRun(this.id, { status: "completed", conclusion: "cancelled" });
    if (this.held) this.#report("completed", "cancelled");
  }

  lose({ noticed = true } = {}) {
    this.#halted = true;
    this.#silent = !noticed;
    for (const job of this.running) job.kill();
  }
}
