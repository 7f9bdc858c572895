import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { overviewText } from "../../actions/cli/status.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { hasEnded } from "../../actions/lib/run/transitions.js";
import { overviewOf } from "../../actions/lib/state/overview.js";
import { TallyCounter, emptyTally } from "../../actions/lib/state/tally.js";
import { aFinishedRun, aRun, aTask, spent } from "../support/runs.js";
import { foreignText, render, SEEDED, shownText, tagsIn } from "./rendered.js";

const NOW = new Date("2026-01-06T12:00:00Z");

function overview(all) {
  const counter = new TallyCounter(emptyTally(), NOW);
  for (const run of all) counter.change(null, run);
  const runs = all.filter(({ status }) => !hasEnded(status));
  return overviewOf([{ tally: counter.tally, entries: runs, runs }], NOW);
}

const runsTitled = (title, error) => [
  aRun({ issue_id: "GH-1", title, status: "waiting", error_code: "approval", tasks: [aTask()] }),
  aRun({ issue_id: "local-my notes", title, status: "waiting", error_code: "budget", error }),
  aRun({ issue_id: "GH-3", title, status: "retrying", error, usage: spent({ planner: 0.25 }) }),
  aFinishedRun({ issue_id: "GH-4", title, pull: { number: 9, state: "merged" }, pr_url: "https://example.com/9" }),
  aFinishedRun({ issue_id: "GH-5", title, status: "failed", error_code: "ci_failed" }),
];
const RUNS = runsTitled("修复登录: a title that is long enough to be cut in a narrow terminal", "Raise it.\n\nOutput");

test("with no runs there is nothing but a heading", () => {
  expect(dashboard(overview([]))).toMatch(/^# Harness\n\nNo runs yet\.\n\n<sub>As of 2026-01-06 12:00;.*\n$/);
});

test("it says who must do what, how runs ended and what they cost", () => {
  const page = dashboard(overview(RUNS));
  const text = shownText(render(page)).replaceAll("\u00a0", " ");
  expect(text).toContain("2 waiting for a person · 1 active");
  expect(text).toContain("Its plan of 1 task needs approval.\n→ Comment /harness approve on the issue.");
  expect(text).toContain("Raise it.\n→ When that is seen to, run harness retry 'local-my notes'.");
  expect(text).toContain("✓ merged #9");
  expect(text).toContain("✗ failed: ci failed");
  expect(page).toContain("| Runs that succeeded | 50% (1 of 2) | 50% (1 of 2) |");
  expect(page).toMatch(/\["Jan 6 · \$0\.00", "Jan 5 · \$1\.09", .*\n.*\nbar \[0\.000, 1\.090, 0\.000\]/);
  expect(page).toMatch(/x-axis \["executor · \$0\.84", "planner · \$0\.25"\]\n.*\nbar \[0\.840, 0\.250\]/);
});

test("no title or error adds an element", () => {
  const elements = (text) =>
    tagsIn(render(dashboard(overview(runsTitled(text, `${text}.`))))).filter((tag) => tag !== "code");
  const plain = elements("Plain");
  fc.assert(
    fc.property(foreignText, (text) => void expect(elements(text)).toEqual(plain)),
    { ...SEEDED, numRuns: 30 },
  );
});

test.each([40, 60, 80])("a terminal of %i columns is not overrun, and a pipe loses nothing", (columns) => {
  const lines = overviewText(overview(RUNS), columns).split("\n");
  expect(lines.filter((line) => stringWidth(line) > columns)).toEqual([]);
  expect(overviewText(overview(RUNS), Infinity).split(RUNS[0].title)).toHaveLength(RUNS.length + 1);
});

test("alerts are listed for active, waiting and recent runs, and stay text", () => {
  const metrics = { longest_round_ms: 600_001 };
  const all = overview([
    aRun({ issue_id: "GH-1", metrics }),
    aRun({ issue_id: "GH-2", status: "waiting", alerts: ["The cache is <b>full</b>."] }),
    aFinishedRun({ issue_id: "GH-3", metrics }),
    aFinishedRun({ issue_id: "GH-4" }),
  ]);

  expect(/## ⚠ Alerts\n\n([^]*?)\n\n/.exec(dashboard(all))[1].replaceAll("&NoBreak;", "").split("\n")).toEqual([
    "- **GH-2** The cache is \\<b\\>full\\</b\\>.",
    "- **GH-1** A round took more than 10 minutes.",
    "- **GH-3** A round took more than 10 minutes.",
  ]);
  expect(overviewText(all, 80)).toContain("⚠ A round took more than 10 minutes.");
  expect(dashboard(overview(RUNS))).not.toContain("Alerts");
});
