import { describe, expect, it } from "vitest";
import { directionsSection } from "../../actions/lib/agent/roles/sections.js";
import { refusalText } from "../../actions/lib/features/commands/comment.js";
import { commentsSinceStop, repliesBefore, repliesToKeep } from "../../actions/lib/features/commands/replies.js";
import { noteCommand, parseCommand, rulingOn, VERBS } from "../../actions/lib/features/commands/verbs.js";
import { admissionOf, contentHash } from "../../actions/lib/features/queue/requests.js";
import { askingComment } from "../../actions/lib/report/progress.js";
import { continueLater, pausedBy, recordFailure } from "../../actions/lib/run/transitions.js";
import { aRun } from "../support/runs.js";

const second = (n) => new Date(Date.UTC(2026, 1, 1, 0, 0, n));
const NOW = second(59);
const LIMITS = { max_retries: 3, retry_backoff_ms: 1, max_backoff_ms: 1 };
const command = (verb, fields) => ({ verb, text: "", by: "ada", at: second(30), commentId: 50, ...fields });

function runThatIs(state) {
  const [status, error_code = null] = state.split(":");
  return Object.assign(aRun({ status, error_code, phase: "executing", attempt: 1 }), {
    analysis: { questions: ["Which word, @team?"], experiments: [], at: second(10).toISOString() },
    milestones: [{ name: "plan", at: second(20).toISOString() }],
  });
}

function applied(run, verb, facts) {
  VERBS.get(verb).apply(run, command(verb), { replies: [], isUnattended: false, now: NOW, ...facts });
  return run;
}

describe("a comment", () => {
  it.each([
    ["/harness approve", "approve", ""],
    ["/Harness  Continue: in French\r\nplease\r\n", "continue", "in French\r\nplease"],
    ["\uFEFF/harness pause.", "pause", ""],
    ["/harness", "", ""],
  ])("%j is a command", (body, verb, text) => expect(parseCommand(body)).toEqual({ verb, text }));

  it.each(["Write /harness approve", "> /harness approve", "`/harness pause`", "/harnessed pause", ""])(
    "%j is not",
    (body) => expect(parseCommand(body)).toBeNull(),
  );
});

describe("at an approval", () => {
  it("a refused fix says how to correct the work", () => {
    const text = refusalText("does_not_apply", command("fix"), runThatIs("waiting:approval"), (verb) => verb);
    expect(text).toMatch(/`\/harness approve but change X`.*edit the issue/);
  });

  it("an adopted edit reaches the work that is left, and waits for the pull request too", () => {
    const edited = { title: "Slugs", body: "Keep the digits." };
    const run = applied(runThatIs("waiting:approval"), "adopt", { edited });
    expect(directionsSection(run)).toMatch(/ada wrote:[^]*It adds:[^]*Keep the digits\./);
    expect(run.follow.requests).toHaveLength(1);
    expect(applied(runThatIs("running"), "adopt", { edited }).directions).toEqual([]);
  });
});

describe("the table of verbs", () => {
  it.each([
    ["waiting:paused", ["Use the standard library."]],
    ["waiting:disputed", ["Use the standard library."]],
    ["waiting:question", []],
  ])("passes the words after `continue` on, for a run that is %s, unless they are an answer", (state, texts) => {
    const run = runThatIs(state);
    VERBS.get("continue").apply(run, command("continue", { text: "Use the standard library." }), {
      replies: [],
      now: NOW,
    });
    expect(run.directions.map(({ text }) => text)).toEqual(texts);
  });

  it.each([
    ["queued:slot", ["pause", "cancel"]],
    ["running", ["pause", "cancel"]],
    ["reviewing", ["pause", "cancel"]],
    ["retrying:crash", ["pause", "retry", "cancel"]],
    ["waiting:question", ["continue", "cancel"]],
    ["waiting:approval", ["approve", "cancel"]],
    ["waiting:paused", ["continue", "cancel"]],
    ["waiting:budget", ["continue", "retry", "cancel"]],
    ["failed:ci_failed", ["retry"]],
    ["cancelled:cancelled", ["retry"]],
    ["succeeded", []],
  ])("lets a run that is %s take %j", (state, verbs) => {
    expect([...VERBS.keys()].filter((verb) => rulingOn(runThatIs(state), command(verb)) === "apply")).toEqual(verbs);
  });

  it("refuses a word that is no verb, and a command with no run", () => {
    expect(rulingOn(runThatIs("running"), command("constructor"))).toBe("unknown_verb");
    expect(rulingOn(null, command("pause"))).toBe("no_run");
  });

  it("refuses a command that is older than the plan or the question", () => {
    expect(rulingOn(runThatIs("waiting:approval"), command("approve", { at: second(19) }))).toBe("too_early");
    expect(rulingOn(runThatIs("waiting:question"), command("continue", { at: second(9) }))).toBe("too_early");
  });

  it("refuses a retry that was written before the failure, to the second", () => {
    const run = { ...runThatIs("failed:ci_failed"), status_changed_at: "2026-02-01T00:00:30.900Z" };
    expect(rulingOn(run, command("retry", { at: second(29) }))).toBe("too_early");
    expect(rulingOn(run, command("retry", { at: second(30) }))).toBe("apply");
  });

  it("acts neither on a comment that it has seen, nor on one that a later command has overtaken", () => {
    const run = runThatIs("running");
    noteCommand(run, command("pause", { commentId: 60 }), false);
    expect(rulingOn(run, command("pause", { commentId: 60 }))).toBe("repeated");
    expect(rulingOn(run, command("pause"))).toBe("apply");
    noteCommand(run, command("continue", { commentId: 70 }), true);
    expect(rulingOn(run, command("pause"))).toBe("too_early");
  });

  it.each(["question", "approval", "paused"])("alone moves a run that waits for %s, but for an edit", (code) => {
    const issue = { title: "Fix it", body: "" };
    const run = { ...runThatIs(`waiting:${code}`), content_hash: contentHash(issue) };
    expect(admissionOf(run, issue, "try_again", NOW)).toBe("leave");
    expect(admissionOf(run, { ...issue, body: "More" }, "adopt_edits", NOW)).toBe("start");
  });
});

describe("a pause", () => {
  const PAUSED = { status: "waiting", error_code: "paused", lease: null, pause: null, next_retry_at: null };

  it("is at once where no job is at work", () => {
    expect(applied(runThatIs("queued:slot"), "pause")).toMatchObject({ ...PAUSED, attempt: 1 });
    expect(applied(runThatIs("running"), "pause", { isUnattended: true })).toMatchObject({ ...PAUSED, attempt: 1 });
    expect(applied(runThatIs("retrying:crash"), "pause")).toMatchObject({ ...PAUSED, attempt: 2 });
  });

  it("holds when the job dies or runs out of time before it has seen it", () => {
    const [died, late] = [applied(runThatIs("running"), "pause"), applied(runThatIs("running"), "pause")];
    expect(died.status).toBe("running");
    recordFailure(died, { code: "crash", message: "A job died." }, LIMITS, NOW);
    continueLater(late, LIMITS, NOW);
    for (const run of [died, late]) expect(run).toMatchObject({ ...PAUSED, attempt: 1 });
  });

  it("can be taken back while the job is stopping", () => {
    const run = applied(applied(runThatIs("running"), "pause"), "continue");
    recordFailure(run, pausedBy("ada"), LIMITS, NOW);
    expect(run).toMatchObject({ status: "queued", attempt: 1 });
  });
});

describe("the replies to a question", () => {
  const said = (id, body, written, edited = written, byApp = false) => ({
    id,
    author: "bo",
    byApp,
    body,
    createdAt: second(written),
    updatedAt: second(edited),
  });

  it("are what people wrote between it and the command, and left as it was", () => {
    const comments = [
      said(1, "before the question", 9),
      said(2, "plain", 11),
      said(3, "edited in time", 12, 29),
      said(4, "edited in the command's second", 13, 30),
      said(5, "an app's", 14, 14, true),
      said(6, "<!-- harness:progress -->\nfrom a terminal", 15),
      said(7, "/harness pause now", 16),
      said(8, "/harness continue after the verb", 17),
      said(50, "/harness continue its own words", 30),
      said(51, "after the command", 30),
    ];
    const replies = repliesBefore(commentsSinceStop(comments, aRun(), second(10).toISOString()), command("continue"));
    expect(replies.map(({ id }) => id)).toEqual([2, 3, 8]);
  });

  it("are bounded, and end with the command's own words", () => {
    const many = (length) => Array.from({ length: 300 }, () => ({ author: "bo", text: "x".repeat(length) }));
    const last = command("continue", { text: "Go." });
    expect(repliesToKeep(many(1), last)).toHaveLength(20);
    expect(repliesToKeep(many(65_000), last).map(({ author }) => author)).toEqual(["bo", "bo", "ada"]);
  });
});

describe("what Harness says", () => {
  const spell = (verb) => `/harness ${verb}`;

  it("names what would apply", () => {
    const answer = (state, verb) => refusalText("does_not_apply", command(verb), runThatIs(state), spell);
    expect(answer("running", "approve")).toContain("`/harness pause` will");
    expect(answer("waiting:approval", "continue")).toContain("comments `/harness approve`");
  });

  it("mentions the people who are asked, and nobody whom the analyst names", () => {
    const comment = askingComment(runThatIs("waiting:question"), ["bo", "bo", "some[bot]", null]);
    expect(comment).toMatch(/^@bo Harness/);
    expect(comment).toContain("`@team`");
  });
});
