import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { harness, stateOf } from "../../support/local.js";
import { git, tempDir } from "../../support/repository.js";
import { amendment, analysis, configFor, pass, report, scriptedModel, task, write } from "../../support/script.js";
import { commentIn } from "./repositories.js";

const SERVER = process.env.BENCH_REPOS || "https://github.com";

/** A clone with no remote, whose `main` is at the commit. */
export function cloneOf({ name, commit }) {
  const dir = tempDir();
  git(dir, "clone", "--quiet", "--no-checkout", `${SERVER}/${name}`, ".");
  git(dir, "checkout", "--quiet", "-B", "main", commit);
  git(dir, "remote", "remove", "origin");
  return dir;
}

/**
 * Harness on a new clone, with no config but the model, each of whose replies takes `replyMs`. The analyst plans one
 * task with a `grep` as its criterion, the executor writes the comment and reports, and three reviews pass.
 */
export async function scriptedProject(source, file, replyMs) {
  const [dir, outside] = [tempDir(), tempDir()];
  git(dir, "clone", "--quiet", source, ".");
  git(dir, "remote", "remove", "origin");
  const edit = (text) => write(file, readFileSync(join(dir, file), "utf8") + commentIn(file, text));
  const criterion = { description: "The comment is there", command: `grep -q 'The end' ${file}` };
  const plan = { summary: "Add the comment.", tasks: [task("T1", { acceptance_criteria: [criterion] })] };
  const replies = {
    analyst: () => [analysis({ specs: [{ id: "SPEC-1", text: "The file ends in a comment." }], plan })],
    executor: (index) => [edit(index === 0 ? "The end." : "The end of the file."), report()],
    reviewer: () => [pass()],
    arbiter: () => [amendment()],
  };
  const calls = [];
  const reply = (role) => (_, index) => {
    calls.push({ role, at: performance.now() });
    return sleep(replyMs, replies[role](index));
  };
  const model = await scriptedModel(Object.fromEntries(Object.keys(replies).map((role) => [role, reply(role)])));
  const [issue, config] = ["comment.md", "harness.yml"].map((name) => join(outside, name));
  writeFileSync(issue, `# Mark the end\n\nAdd a comment at the end of ${file}.\n`);
  writeFileSync(config, JSON.stringify({ agents: JSON.parse(configFor(model)).agents }));

  /** Times count from the spawn. `lines` is the log, with the time of each line. */
  async function cli(...args) {
    const [start, earlierCalls, earlierRequests] = [performance.now(), calls.length, model.requests.length];
    const running = harness([...args, "--config", config], { cwd: dir, env: { TMPDIR: outside } });
    const lines = [];
    running.child.stderr.on("data", (text) => lines.push({ at: performance.now() - start, text }));
    const { code, output } = await running;
    const ms = performance.now() - start;
    if (process.env.BENCH_LOG) console.log(lines.map(({ at, text }) => `${Math.round(at)} ${text}`).join(""));
    if (code !== 0) throw new Error(`The run did not succeed:\n${output}`);
    const run = stateOf(dir, "runs/local-comment.json");
    const resultMs = Date.parse(run.finished_at) - performance.timeOrigin - start;
    const own = calls.slice(earlierCalls).map(({ role, at }) => ({ role, at: at - start }));
    return { ms, run, lines, calls: own, requests: model.requests.length - earlierRequests, exitMs: ms - resultMs };
  }
  return {
    run: () => cli("run", issue),
    followUp: () => cli("fix", "local-comment", "-m", "Say which end it is."),
  };
}
