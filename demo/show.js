import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters, styleText } from "node:util";
import { git, ISSUE_FILE } from "./repository.js";

const DIFF_COLOURS = { "+": "green", "-": "red", "@": "cyan" };

const paint = (style, text) => styleText(style, text, { stream: process.stdout });
const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));
const indent = (text) => text.replace(/^(?=.)/gm, "  ");

export function heading(title) {
  console.log(`\n${paint("bold", `── ${title} `.padEnd(80, "─"))}\n`);
}

function section(title, lines) {
  if (lines.length === 0) return;
  heading(title);
  console.log(indent(lines.join("\n")));
}

function verdict(passed) {
  return passed ? paint("green", "PASS") : paint("red", "FAIL");
}

function diffLines(dir, from, to) {
  return stripVTControlCharacters(git(dir, "diff", from, to))
    .split("\n")
    .filter((line) => !/^(diff --git|index|new file mode) /.test(line))
    .map((line) => paint(DIFF_COLOURS[line[0]] ?? "reset", line));
}

function checkLines({ tasks, ci }) {
  const criteria = tasks.flatMap((task) => task.acceptance_criteria);
  return [...criteria, { description: "CI", after: ci }]
    .filter(({ after }) => after)
    .flatMap(({ description, after }) => [`${verdict(after.passed)}  ${description}`, `      $ ${after.command}`]);
}

function roundLines({ iteration, verdict: given, lenses, commit, summary, feedback }) {
  const findings = feedback.flatMap(({ severity, file, line, issue, suggestion }) => [
    `${severity} at ${line ? `${file}:${line}` : file}`,
    indent(issue),
    indent(suggestion),
  ]);
  return [
    `Round ${iteration}  ${verdict(given === "PASS")}  ${commit.slice(0, 7)}  ${lenses.join(", ")}`,
    indent(stripVTControlCharacters([summary, ...findings].join("\n"))),
  ];
}

function stateLines(run) {
  const abridged = {
    ...pick(run, ["issue_id", "status", "phase", "attempt", "branch", "error", "review_count", "review_passed"]),
    tasks: run.tasks.map((task) => pick(task, ["task_id", "status", "execution_status", "acceptance_status"])),
    review_history: run.review_history.map((entry) => pick(entry, ["iteration", "verdict", "commit"])),
    usage: pick(run.usage, ["calls", "prompt_tokens", "completion_tokens", "cost_usd"]),
  };
  return [JSON.stringify(abridged, null, 2)];
}

export function showIssue(dir) {
  section("The issue", [readFileSync(join(dir, ISSUE_FILE), "utf8").trimEnd()]);
}

export function showRun(dir, run) {
  const history = run.review_history;
  const statePath = `runs/${run.issue_id}.json`;
  const succeeded = run.status === "succeeded";

  if (succeeded) section(`The diff: main..${run.branch}`, diffLines(dir, "main", run.branch));
  section("The checks, as Harness ran them", checkLines(run));
  section("The review rounds", history.flatMap(roundLines));
  for (const [index, { iteration, verdict: given, commit }] of history.slice(0, -1).entries()) {
    if (given !== "FAIL") continue;
    section(`The fix after round ${iteration}`, diffLines(dir, commit, history[index + 1].commit));
  }
  section(`The state: ${statePath}, abridged`, stateLines(run));
  section(`The run's status: ${run.status}`, [
    `The repository is in ${dir}`,
    "",
    `git show harness-state:${statePath}     # the whole state`,
    ...(succeeded ? [`git show harness-state:reports/${run.issue_id}.md    # the pull request's text`] : []),
  ]);
}
