// Has a released version of Harness make three runs on a tiny repository, and keeps every branch as a `git fast-export`
// stream in test/fixtures/released-state/, where test/e2e/released-state.test.ts finds it.
//
//   local-finished   succeeded, with a journal and decisions
//   local-waiting    waits for its plan to be approved
//   local-half-done  has T1 accepted, and was killed during T2
//
// Run it once for each release. A fixture stands for state that users hold, so it is never edited or made again.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startModel } from "../demo/model-server.js";

const ROOT = join(import.meta.dirname, "..");
const PACKAGE = ["dist", "package.json", "agents", "schemas", "examples", "evals"];

const FILES = {
  "greet.sh": "echo hullo\n",
  "ci.sh": "bash -n greet.sh\n",
  "issues/finished.md": "# Spell the greeting right\n\n`greet.sh` should print hello.\n",
  "issues/waiting.md": "# Thank the user\n\nAdd `thank.sh`.\n",
  "issues/half-done.md": "# Count to two\n\nAdd `one.sh` and `two.sh`.\n",
};

/** Nothing else is inherited, so no key, identity or time zone of the machine reaches a run. */
const ENV = {
  PATH: process.env.PATH,
  TZ: "UTC",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Maintainer",
  GIT_AUTHOR_EMAIL: "maintainer@example.com",
  GIT_COMMITTER_NAME: "Maintainer",
  GIT_COMMITTER_EMAIL: "maintainer@example.com",
};

/** A lease records its host. No machine has this name, so none looks for the lease's process among its own. */
const RENAME_HOST = `
  import os from "node:os";
  import { syncBuiltinESMExports } from "node:module";
  os.hostname = () => "fixture.invalid";
  syncBuiltinESMExports();
`;

const call = (name, args) => ({ calls: [{ name, args }] });
const writeScript = (path, word) => call("write_file", { path, content: `echo ${word}\n` });
const report = (done) =>
  call("submit_report", { execution_status: "success", self_check: { criteria_met: true }, context_summary: { done } });
const analysis = (spec, fields) =>
  call("submit_analysis", {
    type: "DEV",
    subtype: "FIX",
    scores: { goal_clarity: 5, acceptance_coverage: 5, boundaries: 5, dependencies: 5, feasibility: 5 },
    specs: [{ id: "SPEC-1", text: spec }],
    ...fields,
  });
const task = (task_id, path, word, fields) => ({
  task_id,
  title: `Have ${path} print ${word}`,
  acceptance_criteria: [
    { description: `It prints ${word}`, spec: "SPEC-1", command: `bash ${path} | grep -qx ${word}` },
  ],
  ...fields,
});

const KILL = Symbol("kill");

/** Each run's replies, in the order that they are asked for, and how its process should end. */
const RUNS = {
  finished: {
    ends: 0,
    replies: [
      analysis("The greeting is spelt right.", { decisions: [{ text: "Stay within POSIX.", files: ["greet.sh"] }] }),
      call("submit_plan", {
        summary: "Mend the word.",
        tasks: [task("T1", "greet.sh", "hello")],
        decisions: [{ text: "Keep the greeting in lower case.", files: ["greet.sh"] }],
      }),
      writeScript("greet.sh", "hello"),
      report("Mended the word."),
      call("submit_review", { verdict: "PASS", summary: "It is right." }),
    ],
  },
  waiting: {
    ends: 1,
    settings: { plan: { approval: "required" } },
    replies: [
      analysis("The user is thanked."),
      call("submit_plan", {
        summary: "Add the script.",
        tasks: [task("T1", "thank.sh", "thanks")],
        decisions: [{ text: "Thank in English.", files: ["thank.sh"] }],
      }),
    ],
  },
  "half-done": {
    ends: "SIGKILL",
    replies: [
      analysis("Each number has a script."),
      call("submit_plan", {
        summary: "Add one script, then the other.",
        tasks: [task("T1", "one.sh", "one"), task("T2", "two.sh", "two", { depends_on: ["T1"] })],
      }),
      call("note", { text: "The scripts need no shebang." }),
      writeScript("one.sh", "one"),
      report("Added one.sh."),
      writeScript("two.sh", "two"),
      KILL,
    ],
  },
};

const git = (cwd, args, input) => execFileSync("git", args, { cwd, input, env: ENV, maxBuffer: 1 << 28 });
const branchesOf = (dir) => git(dir, ["for-each-ref", "refs/heads"]).toString();

function unpackRelease(commit, dir) {
  mkdirSync(dir);
  const archive = execFileSync("git", ["archive", commit, ...PACKAGE], { cwd: ROOT, maxBuffer: 1 << 28 });
  execFileSync("tar", ["-x", "-C", dir], { input: archive });
}

function createRepository(dir) {
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  git(dir, ["init", "--quiet", "--initial-branch=main"]);
  git(dir, ["add", "--all"]);
  git(dir, ["commit", "--quiet", "--message", "Start"]);
}

/** The config names the model's port, so it stays out of the repository. */
function writeConfig(path, { url }, settings) {
  const role = { backend: "openai", base_url: url, model: "scripted", price: { input: 1, cached: 0.1, output: 2 } };
  const agents = { planner: role, executor: role, reviewer: { ...role, min_iterations: 1 } };
  writeFileSync(
    path,
    JSON.stringify({ agents, ci: { command: "bash ci.sh" }, sandbox: { mode: "none" }, ...settings }),
  );
}

async function makeRun(temp, name, { replies, ends, settings }) {
  const model = await startModel(() => {
    const reply = replies[model.requests.length - 1];
    if (reply === undefined) throw new Error("The run asked for more replies than its script has.");
    return reply === KILL ? () => child.kill("SIGKILL") : reply;
  });
  const config = join(temp, "harness.yml");
  writeConfig(config, model, settings);
  const cli = join(temp, "release/dist/cli/index.js");
  const preload = `data:text/javascript,${encodeURIComponent(RENAME_HOST)}`;
  const child = spawn(process.execPath, ["--import", preload, cli, "run", `issues/${name}.md`, "--config", config], {
    cwd: join(temp, "repository"),
    env: { ...ENV, HOME: temp, TMPDIR: temp },
    stdio: "inherit",
  });
  const [code, signal] = await once(child, "close");
  await model.close();
  if ((signal ?? code) !== ends || model.requests.length !== replies.length) {
    const how = `ended with ${signal ?? code} after ${model.requests.length} of ${replies.length} replies`;
    throw new Error(`The ${name} run ${how}. Fit its script in RUNS to this release.`);
  }
}

function exportBranches(temp) {
  const repository = join(temp, "repository");
  const stream = git(repository, ["fast-export", "--branches", "--show-original-ids"]);
  const leaked = [temp, ROOT, homedir(), dirname(process.execPath)].find((path) => stream.includes(`${path}/`));
  if (leaked) throw new Error(`The state holds the path ${leaked}. Change the runs so that it stays out.`);

  const copy = join(temp, "copy");
  git(temp, ["init", "--quiet", "--bare", copy]);
  git(copy, ["fast-import", "--quiet"], stream);
  if (branchesOf(copy) !== branchesOf(repository)) throw new Error("Importing the stream gives other commit ids.");
  return stream;
}

async function makeFixture(revision) {
  if (!revision) throw new Error("Usage: npm run state-fixture -- COMMIT");
  const resolved = execFileSync("git", ["rev-parse", "--verify", `${revision}^{commit}`], { cwd: ROOT });
  const commit = resolved.toString().trim();
  const path = `test/fixtures/released-state/${commit.slice(0, 7)}.fast-export`;
  if (existsSync(join(ROOT, path))) throw new Error(`${path} exists, and a release's fixture is made only once.`);

  const temp = realpathSync(mkdtempSync(join(tmpdir(), "harness-fixture-")));
  try {
    unpackRelease(commit, join(temp, "release"));
    createRepository(join(temp, "repository"));
    for (const [name, run] of Object.entries(RUNS)) await makeRun(temp, name, run);
    const stream = exportBranches(temp);
    mkdirSync(dirname(join(ROOT, path)), { recursive: true });
    writeFileSync(join(ROOT, path), stream);
    console.log(`Wrote ${path}.`);
  } finally {
    rmSync(temp, { recursive: true, force: true, maxRetries: 3 });
  }
}

await makeFixture(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
