import { describe, expect, it } from "vitest";
import { noteCommand, rulingOn } from "../../actions/lib/features/commands/verbs.js";
import { answerMarker, asksOf, failureMarker } from "../../actions/lib/features/follow-up/asks.js";
import { unhandledReviews } from "../../actions/lib/features/follow-up/requests.js";
import { rulingOnProblem } from "../../actions/lib/features/follow-up/watch.js";
import { newRun } from "../../actions/lib/features/queue/requests.js";
import { newLease } from "../../actions/lib/run/lease.js";
import { emptyQueue, keptUntil, trackRun } from "../../actions/lib/run/queue.js";
import * as transitions from "../../actions/lib/run/transitions.js";
import { aFinishedRun, FINAL_COMMIT } from "../support/runs.js";

const { cancel, endFollowUp, recordFailure, requestFollowUp, startWork } = transitions;
const second = (n) => new Date(Date.UTC(2026, 1, 1, 0, 0, n));
const NOW = second(59);
const LIMITS = { max_retries: 0, retry_backoff_ms: 1, max_backoff_ms: 1 };
const request = (kind, text = "") => ({ kind, by: "ada", text });
const delivered = (changes) =>
  aFinishedRun({ published_commits: [FINAL_COMMIT], pr_url: "https://example.com/o/r/pull/13", ...changes });

function atWorkOn(kind) {
  const run = delivered();
  requestFollowUp(run, [request(kind)], NOW);
  startWork(run, newLease({ kind: "workflow", run_id: 1, attempt: 1 }, "claim", NOW, 1000), NOW);
  return run;
}

describe("a follow-up", () => {
  it("is a new review cycle of the run, whose pull request is then listed and never archived", () => {
    const [run, queue] = [atWorkOn("fix"), emptyQueue()];
    expect(run).toMatchObject({ status: "running", phase: "planning", review_cycle: 2 });

    endFollowUp(run, { outcome: "unchanged", detail: null }, NOW);
    trackRun(queue, run);
    expect(queue).toMatchObject({ runs: [], pulls: [{ issue_id: "GH-12", number: 13 }], archive_due_at: null });
    expect(keptUntil(run)).toBe(Infinity);

    run.pull = { number: 13, state: "merged", closed_at: "2026-06-01T12:00:00.000Z" };
    trackRun(queue, run);
    expect(queue).toMatchObject({ pulls: [], archive_due_at: "2026-07-02T00:00:00.000Z" });
  });

  it("takes up next what came while it was busy, and drops a recheck once a fix has landed", () => {
    const run = atWorkOn("fix");
    requestFollowUp(run, [request("recheck"), request("fix", "More."), request("review")], NOW);
    endFollowUp(run, { outcome: "unchanged", detail: null }, NOW);
    expect(run.follow.current.requests.map(({ kind }) => kind)).toEqual(["fix", "review"]);
    expect(run).toMatchObject({ status: "queued", follow: { requests: [{ kind: "recheck" }] } });

    Object.assign(run.follow.current, { pushed: true, commit: "c0" });
    endFollowUp(run, { outcome: "pushed", detail: null }, NOW);
    expect(run).toMatchObject({ status: "succeeded", follow: { requests: [], current: null } });
  });

  it("goes on to say so when its jobs keep dying, and gives up when that dies too", () => {
    const run = atWorkOn("fix");
    run.ci = null;
    recordFailure(run, { code: "crash", message: "It died." }, LIMITS, NOW);
    expect(run).toMatchObject({ status: "queued", phase: "reconciling", lease: null });

    recordFailure(run, { code: "crash", message: "Again." }, LIMITS, NOW);
    expect(run).toMatchObject({ status: "succeeded", ci: { passed: true }, head_commit: FINAL_COMMIT });
    expect(run.follow.history).toMatchObject([{ outcome: "failed", detail: "It died." }]);
  });

  it("leaves the run delivered when it is cancelled, with nothing waiting", () => {
    const run = atWorkOn("fix");
    requestFollowUp(run, [request("fix")], NOW);
    cancel(run, "Cancelled.", NOW);
    expect(run).toMatchObject({ status: "succeeded", phase: "done", lease: null, follow: { requests: [] } });
  });

  it("hands what people asked to a run that starts over", () => {
    const run = atWorkOn("fix");
    requestFollowUp(run, [{ kind: "checks", by: null, text: "" }], NOW);
    const pins = { config_commit: "a", base_branch: "main", base_commit: "a" };
    const fresh = newRun({ id: "GH-12", number: 12, url: null, title: "New", body: "" }, pins, run, "t", NOW);
    expect(fresh.follow).toMatchObject({ current: null, requests: [{ kind: "fix" }] });
  });

  it("can be asked for once there is an unmerged change, whichever request's job comes first", () => {
    const command = (verb, commentId) => ({ verb, text: "", by: "ada", at: NOW, commentId });
    const run = delivered();
    noteCommand(run, command("recheck", 6), true);
    expect(rulingOn(run, command("fix", 5))).toBe("apply");
    noteCommand(run, command("cancel", 7), true);
    expect(rulingOn(run, command("fix", 5))).toBe("too_early");
    for (const other of [{ published_commits: [] }, { pull: { number: 13, state: "merged" } }, { status: "failed" }])
      expect(rulingOn(delivered(other), command("fix", 5))).toBe("does_not_apply");
  });
});

describe("the threads that reach the fixer", () => {
  const isWriter = (login) => login === "ada";
  const by = (author, body, fields) => ({ author, body, byApp: author === "bot", editedAt: null, ...fields });
  const thread = (comments, fields) => ({
    ...{ id: "T", resolved: false, outdated: false, file: "a.js", line: 3, ...fields },
    comments: comments.map((comment, index) => ({ id: `C${index}`, createdAt: second(index), ...comment })),
  });

  it.each([
    ["a writer's", [by("ada", "A")], ["A"]],
    ["not a stranger's", [by("eve", "E")], undefined],
    ["a stranger's words up to a writer's reply", [by("eve", "E"), by("ada", "A"), by("eve", "F")], ["E", "A"]],
    ["not those edited since", [by("eve", "E", { editedAt: second(1) }), by("ada", "A")], ["A"]],
    ["not one that has its answer", [by("ada", "A"), by("bot", answerMarker("C0"))], undefined],
    ["one whose answer a stranger forged", [by("ada", "A"), by("eve", answerMarker("C0"))], ["A"]],
    ["one whose fix failed", [by("ada", "A"), by("bot", failureMarker(2, "t"))], ["A"]],
    ["one that grew in mid-fix", [by("ada", "A"), by("ada", "B"), by("bot", answerMarker("C0"))], ["A", "B"]],
  ])("are %s", (_, comments, texts) => {
    expect(asksOf([], [thread(comments)], isWriter).asks[0]?.messages.map(({ text }) => text)).toEqual(texts);
  });

  it("are unresolved, and bounded", () => {
    const many = Array.from({ length: 60 }, (_, index) => thread([by("ada", "A")], { resolved: index < 4 }));
    const { asks, left_out } = asksOf([request("fix", "Do it.")], many, isWriter);
    expect([asks.length, asks.at(-1).id, left_out]).toEqual([51, "R51", 6]);
  });
});

describe("the sweeper", () => {
  it("takes up the reviews that still request changes", () => {
    const states = [
      ["ada", "changes_requested"],
      ["ada", "changes_requested"],
      ["bob", "changes_requested"],
      ["ada", "other"],
      ["bob", "approved"],
    ];
    const reviews = states.map(([by, state], id) => ({ id, by, state, body: "" }));
    expect(unhandledReviews(delivered({ follow: { reviews: [0] } }), reviews)).toMatchObject([{ id: 1 }]);
  });

  it.each([
    [{ swept: ["a"] }, "b", 2, "fix"],
    [{ swept: ["a"] }, "a", 2, "leave"],
    [{ swept: ["a"] }, "b", 1, "give_up"],
    [{ swept: ["a"], gave_up: true }, "b", 1, "leave"],
    [{}, "b", 0, "leave"],
  ])("after %j rules on %s, with a limit of %i: %s", (follow, trouble, limit, ruling) => {
    expect(rulingOnProblem(delivered({ follow }), trouble, limit)).toBe(ruling);
  });
});
