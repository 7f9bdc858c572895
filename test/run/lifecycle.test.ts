import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { REMEDY_BY_CODE } from "../../actions/lib/base/failure.js";
import { admissionOf, newRun } from "../../actions/lib/features/queue/requests.js";
import { responsibleOwner, healthOf, recordStall } from "../../actions/lib/features/sweep/stalls.js";
import { canTake, newLease } from "../../actions/lib/run/lease.js";
import {
  addToDay,
  beginOutage,
  chooseProbe,
  dueRuns,
  emptyQueue,
  endOutage,
  findHold,
  holdsSlot,
  trackRun,
} from "../../actions/lib/run/queue.js";
import { STATUSES } from "../../actions/lib/run/schema.js";
import { queueIfSlotLost, releaseAfterJobs, reserveSlot, startOrQueue } from "../../actions/lib/run/slots.js";
import {
  cancel,
  enqueue,
  enterPhase,
  hasEnded,
  isAtWork,
  recordFailure,
  succeed,
} from "../../actions/lib/run/transitions.js";

const MINUTE = 60_000;
const IDS = ["GH-1", "GH-2", "GH-3", "GH-4"];
const PINS = { config_commit: "0e".repeat(20), base_branch: "main", base_commit: "0e".repeat(20) };
const NEXT_PHASE = { planning: "executing", executing: "reviewing", reviewing: "reconciling" };
const LIMITS = {
  max_concurrent: 2,
  max_usd_per_day: 25,
  max_retries: 2,
  retry_backoff_ms: 10_000,
  max_backoff_ms: MINUTE,
  stall_timeout_ms: 30 * MINUTE,
};

/** Issues, workflow runs, a provider and a clock. Every decision about a run is left to the product's rules. */
class World {
  now = new Date("2026-01-05T10:00:00Z");
  queue = emptyQueue();
  runs = new Map();
  bodies = new Map();
  jobs = [];
  dispatches = [];
  isDown = false;
  serial = 0;
  statuses = new Set();

  /** A write to the state, with all that must hold across any one. */
  put(run, { byPerson = false } = {}) {
    const before = this.runs.get(run.issue_id);
    if (before?.trace_id === run.trace_id) {
      if (["succeeded", "failed"].includes(before.status)) throw new Error(`A ${before.status} run was written to`);
      if (["waiting", "cancelled"].includes(before.status) && !byPerson) throw new Error("It went on unasked");
      if (run.status === "succeeded" && before.phase !== "reconciling") throw new Error("It skipped a phase");
      const wasRetried = before.status === "retrying" && run.status !== "cancelled";
      if (run.attempt !== before.attempt + Number(wasRetried)) throw new Error("Only a retry uses an attempt");
    } else if (!byPerson) {
      throw new Error("It started over unasked");
    }
    if (run.attempt > LIMITS.max_retries + 1) throw new Error("Too many attempts");
    if (isAtWork(run.status) !== (run.lease?.owner.kind === "workflow")) throw new Error("Work and lease disagree");
    this.runs.set(run.issue_id, run);
    this.statuses.add(run.status);
    trackRun(this.queue, run);
    const slots = this.queue.runs.filter((entry) => holdsSlot(entry, this.now));
    if (slots.length > LIMITS.max_concurrent) throw new Error(`${slots.length} slots are held`);
  }

  read(id) {
    return structuredClone(this.runs.get(id) ?? null);
  }

  stateOf(owner) {
    return this.jobs.find((job) => job.owner.run_id === owner?.run_id)?.state ?? "unknown";
  }

  alive(pick) {
    const jobs = this.jobs.filter(({ state }) => state === "alive");
    return jobs[pick % jobs.length];
  }

  request(id, authority) {
    const issue = { id, number: 1, url: null, title: id, body: this.bodies.get(id) ?? "" };
    const owner = { kind: "workflow", run_id: ++this.serial, attempt: 1 };
    const claim = `claim-${this.serial}`;
    const earlier = this.read(id);
    const admission = admissionOf(earlier, issue, authority, this.now);
    const run = admission === "start" ? newRun(issue, PINS, earlier, claim, this.now) : earlier;
    const isFree = canTake(run.lease, owner, this.now) || this.stateOf(run.lease.owner) !== "alive";
    if (admission === "leave" || !isFree) return;
    const lease = newLease(owner, claim, this.now, LIMITS.stall_timeout_ms);
    if (startOrQueue(run, lease, this.queue, LIMITS, this.now)) this.put(run, { byPerson: authority !== "resume" });
    if (run.lease?.claim === claim) this.jobs.push({ id, owner, claim, state: "alive" });
  }

  /** A job's fenced write. A job that no longer holds its run goes on to its closing job. */
  save(job, change) {
    const run = this.read(job.id);
    if (run.lease?.claim === job.claim) {
      run.lease = newLease(job.owner, job.claim, this.now, LIMITS.stall_timeout_ms);
      change(run);
      queueIfSlotLost(run, this.queue, LIMITS, this.now);
      this.put(run);
    }
    if (run.lease?.claim !== job.claim) this.close(job, "success");
  }

  advance(job) {
    this.save(job, (run) => {
      if (this.isDown) {
        beginOutage(this.queue, "executor", "It is down.", this.now);
        return enqueue(run, "outage", "It is down.", this.now);
      }
      endOutage(this.queue, "executor", this.now);
      if (run.phase === "reconciling") succeed(run, null, this.now);
      else enterPhase(run, NEXT_PHASE[run.phase], this.now);
    });
  }

  close(job, outcome) {
    job.state = outcome === "cancelled" ? "cancelled" : "ended";
    const run = this.read(job.id);
    if (releaseAfterJobs(run, job.owner, outcome, LIMITS, this.now)) this.put(run);
    this.dispatchDue();
  }

  dispatchDue() {
    for (const { issue_id: id } of dueRuns(this.queue, this.now)) {
      if (findHold(id, this.queue, LIMITS, this.now)) continue;
      const run = this.read(id);
      reserveSlot(run, `token-${++this.serial}`, this.now);
      this.put(run);
      this.dispatches.push(id);
    }
  }

  sweep() {
    for (const { issue_id: id } of this.queue.runs) {
      const run = this.read(id);
      const verdict = healthOf(run, this.stateOf(responsibleOwner(run)), this.now);
      if (verdict === "healthy") continue;
      recordStall(run, verdict, LIMITS, this.now);
      this.put(run);
    }
    chooseProbe(this.queue, this.now);
    this.dispatchDue();
  }

  wait(ms) {
    this.now = new Date(this.now.getTime() + ms);
  }

  /** Two days of hourly sweeps with no new fault. A job that hung stays so. */
  calmDown() {
    this.isDown = false;
    for (let hour = 0; hour < 48; hour++) {
      this.wait(60 * MINUTE);
      this.sweep();
      const healthy = () => this.jobs.find(({ state, hangs }) => state === "alive" && !hangs);
      while (this.dispatches.length > 0 || healthy()) {
        if (healthy()) this.advance(healthy());
        else this.request(this.dispatches.shift(), "resume");
      }
    }
  }
}

const onIssue = (act) => (world, pick) => act(world, IDS[pick % IDS.length]);
const onJob = (act) => (world, pick) => world.alive(pick) && act(world, world.alive(pick), pick);
const onDispatch = (act) => (world, pick) =>
  world.dispatches.length > 0 && act(world, world.dispatches.splice(pick % world.dispatches.length, 1)[0]);
const CODES = Object.keys(REMEDY_BY_CODE);

const EVENTS = {
  label: onIssue((world, id) => world.request(id, "try_again")),
  edit: onIssue((world, id) => {
    world.bodies.set(id, `Edit ${++world.serial}`);
    world.request(id, "adopt_edits");
  }),
  unlabel: onIssue((world, id) => {
    const run = world.read(id);
    if (!run || hasEnded(run.status)) return;
    cancel(run, "The label was removed.", world.now);
    world.put(run, { byPerson: true });
  }),
  dispatchArrives: onDispatch((world, id) => world.request(id, "resume")),
  dispatchArrivesTwice: onDispatch((world, id) => {
    world.request(id, "resume");
    world.dispatches.push(id);
  }),
  dispatchIsLost: onDispatch(() => {}),
  stageSucceeds: onJob((world, job) => world.advance(job)),
  stageFails: onJob((world, job, pick) =>
    world.save(job, (run) => recordFailure(run, { code: CODES[pick % CODES.length], message: "" }, LIMITS, world.now)),
  ),
  timeLimit: onJob((world, job) => world.close(job, "success")),
  jobIsKilled: onJob((world, job) => world.close(job, "failure")),
  runnerIsLost: onJob((_, job) => (job.state = "ended")),
  jobHangs: onJob((_, job) => (job.hangs = true)),
  cancel: onJob((world, job) => world.close(job, "cancelled")),
  forceCancel: onJob((_, job) => (job.state = "cancelled")),
  providerFlips: (world) => (world.isDown = !world.isDown),
  moneyIsSpent: (world, pick) => addToDay(world.queue, pick % 20, world.now),
  sweep: (world) => world.sweep(),
  timePasses: (world, pick) => world.wait([10_000, 16 * MINUTE, 31 * MINUTE][pick % 3]),
};
const COMMON = ["label", "label", "dispatchArrives", "stageSucceeds", "stageSucceeds", "stageSucceeds", "timePasses"];

function play(events) {
  const world = new World();
  for (const [name, pick] of events) {
    world.wait(1000);
    EVENTS[name](world, pick);
  }
  return world;
}

describe("the life of a run", () => {
  it("keeps to legal transitions and the slots in any order of events, and ends or waits once faults stop", () => {
    const event = fc.tuple(fc.constantFrom(...Object.keys(EVENTS), ...COMMON), fc.nat(999));
    const reached = new Set();
    const property = fc.property(fc.array(event, { maxLength: 120, size: "max" }), (events) => {
      const world = play(events);
      world.calmDown();
      for (const status of world.statuses) reached.add(status);
      const unsettled = [...world.runs.values()].filter(({ status }) => !hasEnded(status) && status !== "waiting");
      expect(unsettled).toEqual([]);
    });

    fc.assert(property, { seed: 4, numRuns: 300 });
    expect([...reached].sort()).toEqual([...STATUSES].sort());
  });

  it("queues a job that wakes after its slot has passed to another run, with its work saved", () => {
    const [HALF_AN_HOUR, FIRST] = [2, 0];
    const world = play([
      ["label", 0],
      ["timePasses", HALF_AN_HOUR],
      ["label", 1],
      ["label", 2],
      ["stageSucceeds", FIRST],
    ]);

    expect(world.read("GH-1")).toMatchObject({ status: "queued", error_code: "slot", phase: "executing", attempt: 1 });
  });
});
