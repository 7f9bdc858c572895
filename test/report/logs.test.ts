import { execFileSync } from "node:child_process";
import { Writable } from "node:stream";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { whileWaiting } from "../../actions/lib/base/waits.js";
import { terminalLog } from "../../actions/lib/report/terminal-log.js";
import { aFinishedRun, aRun } from "../support/runs.js";

const KEY = "sk-0123456789abcdef";

function terminal(isTTY, env = {}) {
  const secrets = new Secrets();
  secrets.add(KEY);
  let written = "";
  const stream = new Writable({
    write(chunk, _encoding, done) {
      written += chunk;
      done();
    },
  });
  const log = terminalLog(Object.assign(stream, { isTTY, columns: 80 }), secrets, env);
  return { log, written: () => written, screen: () => screenAfter(written) };
}

/** Plays back the two escapes that redraw a block: erase this line, and move up. */
function screenAfter(written) {
  const lines = [""];
  for (const part of written.replaceAll("\x1b", "␛").split(/(␛\[\d*[A-Z]|\n)/)) {
    if (part === "\n") lines.push("");
    else if (part === "␛[1A") lines.pop();
    else if (part === "␛[2K") lines[lines.length - 1] = "";
    else if (part !== "␛[G") lines[lines.length - 1] += part;
  }
  return lines.join("\n");
}

function outputOfProgram(source) {
  const contents = `import { Secrets } from "./actions/lib/base/secrets.js";
    const secrets = new Secrets();
    secrets.add("${KEY}");
    ${source}`;
  const options = { stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", write: false };
  const input = buildSync(options).outputFiles[0].text;
  return execFileSync(process.execPath, ["--input-type=commonjs"], { input, encoding: "utf8", timeout: 60_000 });
}

test("a pipe gets plain lines, one for each change of phase", () => {
  const { log, written } = terminal(false);
  log.progress(aRun());
  log.progress(aRun());
  log.warn(`key ${KEY.slice(0, 6)}\x1b[0m${KEY.slice(6)}`);
  log.progress(aRun({ phase: "executing" }));
  expect(written()).toBe("GH-12: planning\nwarning: key ***\nGH-12: writing the change\n");
});

test("a terminal keeps lines above a live block, which ends with the run", () => {
  const { log, screen } = terminal(true, { NO_COLOR: "1" });
  log.progress(aFinishedRun({ status: "reviewing", phase: "reviewing" }));
  log.activity("GH-12", "read a.js");
  log.info("Task T1 accepted");
  log.activity("GH-12", `run echo ${KEY}`);
  expect(screen()).toMatch(
    /^Task T1 accepted\n. GH-12 Slugs.*\n {2}review round 4 · 1 of 1 task done.*\$0.42 · \d+s\n {2}run echo \*{3}\n$/,
  );
  log.progress(aFinishedRun());
  expect(screen()).toBe("Task T1 accepted\n");
  log.close();
});

/** Waits so long, on a clock that the test moves. */
async function wait(what, ms) {
  const waiting = whileWaiting(what, new Promise((resolve) => setTimeout(resolve, ms)));
  await vi.advanceTimersByTimeAsync(ms);
  await waiting;
}

function withFakeClock() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
}

test("a pipe is told what is running, during a long wait and a run of short ones, and not when idle", async () => {
  withFakeClock();
  const { log, written } = terminal(false);
  log.activity("GH-12", `checking: curl\n-u ${KEY}`);
  await wait(undefined, 25_500);
  for (let call = 0; call < 10; call++) await wait("git fetch", 2000);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(written().trimEnd().split("\n")).toEqual([
    "Still running (5s): checking: curl -u ***",
    "Still running (25s): checking: curl -u ***",
    "Still running (2s): git fetch",
  ]);
});

test("a terminal shows a long wait until it ends", async () => {
  withFakeClock();
  const { screen } = terminal(true, { NO_COLOR: "1" });
  const waiting = whileWaiting("git fetch", new Promise((resolve) => setTimeout(resolve, 8000)));
  await vi.advanceTimersByTimeAsync(7000);
  expect(screen()).toBe("  Still running (7s): git fetch\n");
  await Promise.all([waiting, vi.advanceTimersByTimeAsync(2000)]);
  expect(screen()).toBe("");
});

test("a job's log is told of a slow command", () => {
  const output = outputOfProgram(`import { actionsLog } from "./actions/lib/report/actions-log.js";
    import { supervise } from "./actions/lib/workspace/sandbox/supervise.js";
    actionsLog(secrets).info("Setting up: ${KEY}");
    supervise({ argv: ["sleep", "2"], cwd: "/", env: process.env, inputs: [] }, { timeoutMs: 60000 });
    const { now } = Date;
    setTimeout(() => (Date.now = () => now() + 5000));`);
  expect(output).toMatch(/^Setting up: \*{3}\nStill running \(\d+s\): Setting up: \*{3}\n$/);
});

test("a terminal gets colour unless it is switched off", () => {
  const { log, written } = terminal(true);
  log.error("no");
  log.close();
  expect(written()).toContain("\x1b[31merror:");
});

test("a live block that is never closed lets the process end", () => {
  const output = outputOfProgram(`import { terminalLog } from "./actions/lib/report/terminal-log.js";
    terminalLog(Object.assign(process.stdout, { isTTY: true }), secrets, {}).progress(${JSON.stringify(aRun())});`);
  expect(output).toContain("planning");
});

test("a job's log obeys only Harness, and shows no secret", () => {
  const output = outputOfProgram(`import { actionsLog } from "./actions/lib/report/actions-log.js";
    const log = actionsLog(secrets);
    log.progress(${JSON.stringify(aRun())});
    log.progress(${JSON.stringify(aRun())});
    log.detail("CI", "::endgroup::\\nsee ##[error]${KEY}");
    log.error("one\\ntwo");`);
  expect(output.trimEnd().split("\n")).toEqual([
    "GH-12: planning",
    "::group::CI",
    "\\::endgroup::",
    "see ## [error]***",
    "::endgroup::",
    "::error::one%0Atwo",
  ]);
});
