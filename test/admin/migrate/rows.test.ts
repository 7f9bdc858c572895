import { describe, expect, it } from "vitest";
import { actionOn, forRepository, importedRun, latestRows } from "../../../actions/lib/admin/migrate/import.js";
import { Times } from "../../../actions/lib/admin/migrate/old-run.js";
import { masked, rowsOf } from "../../../actions/lib/admin/migrate/rows.js";
import { Secrets } from "../../../actions/lib/base/secrets.js";
import { admissionOf, contentHash } from "../../../actions/lib/features/queue/requests.js";
import { runSchema } from "../../../actions/lib/run/schema.js";
import { cancel } from "../../../actions/lib/run/transitions.js";
import { oldRun, oldTask } from "../../support/legacy.js";
import { aRun } from "../../support/runs.js";

const NOW = new Date("2026-03-01T12:00:00Z");
const PINS = { config_commit: "0e".repeat(20), base_branch: "main", base_commit: "0e".repeat(20) };
const ISSUE = { id: "GH-1", number: 1, url: null, title: "Dim the lamp", body: "At night." };

const read = (daemon, name, rows, secrets = new Secrets()) =>
  rowsOf([{ daemon, name, rows }], new Times("UTC"), secrets);
const taskRow = (...task) => read("sqlite", "tasks", [oldTask(...task)])[0];
const jsonRow = (...run) => read("json", "runs", [oldRun(...run)])[0];
const runOf = (row, issue) => runSchema.parse(importedRun(row, issue, PINS, NOW));

describe("a daemon's time", () => {
  it.each([
    ["2025-02-03 09:15:00.987654321+01:00", "UTC", "2025-02-03T08:15:00.987Z"],
    ["2025-02-03 09:15:00.5 -0330 NST m=+12.000000001", "UTC", "2025-02-03T12:45:00.500Z"],
    ["2025-02-03 09:15:00 +0800 +08", "UTC", "2025-02-03T01:15:00.000Z"],
    ["2025-02-03T09:15:00Z", "Asia/Tokyo", "2025-02-03T09:15:00.000Z"],
    ["2025-02-03T09:15:00.250000", "UTC", "2025-02-03T09:15:00.250Z"],
    ["2025-02-03 09:15", "Asia/Kolkata", "2025-02-03T03:45:00.000Z"],
    ["2025-03-30T01:30:00", "Europe/Berlin", "2025-03-30T00:30:00.000Z"],
    ["2025-03-30T03:30:00", "Europe/Berlin", "2025-03-30T01:30:00.000Z"],
    ["2025-02-03 09:15:00 CET", "UTC", null],
    ["0001-01-01 00:00:00+00:00", "UTC", null],
    ["2025-02-30 09:15:00", "UTC", null],
    ["03/02/2025 09:15", "UTC", null],
  ])("%s in %s is %s", (text, zone, time) => {
    expect(new Times(zone).read(text)).toBe(time);
  });
});

describe("a row", () => {
  it("of the SQLite daemon becomes a run with its pull request, attempts and times", () => {
    expect(runOf(taskRow(1, "done", { pr_number: 8, retry_count: 2 }))).toMatchObject({
      issue_id: "GH-1",
      issue_number: 1,
      status: "succeeded",
      error: null,
      branch: "harness/gh-1",
      pr_url: "https://github.com/octo/lamp/pull/8",
      attempt: 3,
      started_at: "2025-02-03T08:15:00.987Z",
      finished_at: "2025-02-03T09:00:00.000Z",
    });
  });

  it.each(["pending", "planning", "executing", "reviewing", "merging", "blocked", "unheard-of"])(
    "that was %s waits, and says why",
    (status) => {
      const run = runOf(taskRow(1, status, { block_reason: "No disk space" }));

      expect(run).toMatchObject({ status: "waiting", finished_at: null, pr_url: null, lease: null });
      expect(run.error).toMatch(new RegExp(`"${status}"[^]*No disk space`));
    },
  );

  it("of the JSON daemon keeps the reviews that fit, and says what did not", () => {
    const finding = { file: "lamp.go", line: 3, severity: "major", issue: "It flickers", suggestion: "" };
    const round = { iteration: "1", verdict: "fail", timestamp: "2025-07-01T09:00:00", feedback: [finding] };
    const row = jsonRow("local-dim", "failed", { review_history: [round, { verdict: "?" }], started_at: "Tuesday" });

    expect(runOf(row)).toMatchObject({
      issue_number: null,
      title: "Dim the lamp at night",
      status: "failed",
      started_at: "2025-07-01T09:30:00.000Z",
      review_history: [{ verdict: "FAIL", timestamp: "2025-07-01T09:00:00.000Z", feedback: [finding] }],
    });
    expect(row.run.losses).toEqual([expect.stringContaining('"Tuesday"'), expect.stringContaining("1 of its review")]);
  });

  it("is no run when it is Jira's, has no id, or has one that is no file name", () => {
    const rows = [
      taskRow(4, "done", { id: "GH-4", issue_url: "https://jira.example/browse/GH-4" }),
      jsonRow("local-../../active", "succeeded"),
      ...read("json", "runs", [null, { title: "No id" }]),
      ...read("sqlite", "seen_issues", [{ url: "https://github.com/octo/lamp/issues/5" }]),
    ];

    expect(rows.map(({ run, reason }) => [run, typeof reason])).toEqual(Array(5).fill([null, "string"]));
  });

  it("of another repository never stands in for this one's issue", () => {
    const rows = [
      taskRow(1, "done", {}, "https://github.com/Octo/Lamp"),
      taskRow(2, "done", {}, "https://github.com/octo/desk"),
    ];
    const ids = (...names) => forRepository(rows, names).map(({ run }) => run?.id);

    expect(ids("octo/lamp")).toEqual(["GH-1", undefined]);
    expect(ids("octo/lamp", "octo/desk")).toEqual(["GH-1", "GH-2"]);
    expect(() => ids("octo/chair")).toThrow(/--renamed-from Octo\/Lamp/);
  });

  it("has a key of its own beside its twin, and the same key whatever secrets are known", () => {
    const secrets = new Secrets();
    secrets.add("correct-horse");
    const twins = [{ text: "said correct-horse" }, { text: "said correct-horse" }];
    const rows = read("sqlite", "log", twins, secrets);

    expect(rows[0]).toMatchObject({ data: { text: "said ***" }, hadSecret: true });
    expect(rows[0].key).not.toBe(rows[1].key);
    expect(rows.map(({ key }) => key)).toEqual(read("sqlite", "log", twins).map(({ key }) => key));
  });
});

describe("masking", () => {
  it.each([
    [`push to https://bot:${"pw".repeat(3)}@git.example/lamp failed`, "push to https://***@git.example/lamp failed"],
    [`bad credentials ghp_${"a1".repeat(18)}.`, "bad credentials ***."],
    [`401 for sk-ant-${"b2".repeat(20)}`, "401 for ***"],
    [`Authorization: Bearer ${"c3".repeat(10)}`, "Authorization: Bearer ***"],
    ["JIRA_TOKEN=tulip make test", "JIRA_TOKEN=*** make test"],
    ['{"password": "tulip"}', '{"password": "***"}'],
    [{ jira: { api_token: "tulip", project: "LAMP" } }, { jira: { api_token: "***", project: "LAMP" } }],
    [
      { key: "github_token", value: "tulip" },
      { key: "github_token", value: "***" },
    ],
  ])("turns %j into %j", (value, hidden) => {
    expect(masked(value)).toEqual(hidden);
  });

  it("leaves ordinary text and settings alone", () => {
    const plain = {
      error: `unexpected token: identifier in task-${"a".repeat(30)} at ${"1a".repeat(20)}, see https://x.example/@me`,
      api_key_env: "GLM_API_KEY",
      max_tokens: 4096,
    };

    expect(masked(plain)).toEqual(plain);
  });
});

describe("an imported run", () => {
  const admissions = (run, issue = ISSUE) =>
    ["resume", "adopt_edits", "end_waiting", "try_again"].map((authority) => admissionOf(run, issue, authority, NOW));

  it("that succeeded is never started, though its text is unknown", () => {
    expect(admissions(runOf(taskRow(1, "done")))).toEqual(["leave", "leave", "leave", "leave"]);
    expect(admissions(runOf(jsonRow("GH-1", "succeeded")))).toEqual(["leave", "leave", "leave", "leave"]);
  });

  it("that succeeded on a text which Harness saw starts over once that is edited", () => {
    const run = runOf(taskRow(1, "done"), ISSUE);

    expect(run).toMatchObject({ title: ISSUE.title, content_hash: contentHash(ISSUE) });
    expect(admissions(run)).toEqual(["leave", "leave", "leave", "leave"]);
    expect(admissions(run, { ...ISSUE, body: "By day too." })).toEqual(["leave", "start", "start", "start"]);
  });

  it.each(["failed", "cancelled", "running", "retrying"])(
    "that was %s starts over only when a person asks",
    (status) => {
      expect(admissions(runOf(jsonRow("GH-1", status), ISSUE))).toEqual(["leave", "leave", "leave", "start"]);
    },
  );

  it("is replaced only by a later record, and only until Harness has moved it", () => {
    const [early, late] = [taskRow(1, "executing"), taskRow(1, "done", { updated_at: "2025-02-04 10:00:00+01:00" })];
    const moved = runOf(early);
    cancel(moved, "The issue is closed.", new Date("2026-03-02T12:00:00Z"));

    expect(latestRows([late, early])).toEqual([late]);
    expect(actionOn(early, undefined)).toBe("imported");
    expect(actionOn(early, runOf(early))).toBe("unchanged");
    expect(actionOn(late, runOf(early))).toBe("updated");
    expect(actionOn(early, runOf(late))).toBe("left");
    expect([moved, aRun({ issue_id: "GH-1" }), "unreadable"].map((run) => actionOn(late, run))).toEqual([
      "left",
      "left",
      "left",
    ]);
  });
});
