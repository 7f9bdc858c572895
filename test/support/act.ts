/**
 * A runner for workflows: real `act` with no Docker, on the committed bundles, against Gitea or the GitHub stand-in.
 *
 *   const runner = createRunner(repository, shipped("examples/harness.yml"));
 *   const { code, output, jobs } = await runner.run("issues", await repository.labelIssue(1));
 *
 * The runs of one runner share a cache. While a run is under way its promise also has `runId`, `seen.output`,
 * `actionPids()`, `killAction(signal)` and `killRunner()`, after which no closing job runs.
 * act cannot show a cancel: it never makes a job's `cancelled()` true. The option `rewrite` edits Harness's definitions.
 */
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { cleanEnv, runProcess } from "./process.js";
import { createRepository, tempDir, writeFiles } from "./repository.js";
import { definitions, REF, REPOSITORY, ROOT, shipped, withFullNames } from "./shipped.js";

const WORKFLOW = ".github/workflows/caller.yml";

function copyOfHarness(rewrite) {
  const dir = tempDir();
  for (const name of ["package.json", "dist", "agents"]) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  for (const [path, text] of Object.entries(definitions())) writeFiles(dir, { [path]: withFullNames(rewrite(text)) });
  return dir;
}

/** act runs an action with the `node` on PATH, whatever the action asks for. */
function pathWithActionsNode() {
  const wanted = `v${/using: node(\d+)/.exec(shipped("action.yml"))[1]}.`;
  const isWanted = (node) => spawnSync(node, ["--version"], { encoding: "utf8" }).stdout?.startsWith(wanted);
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "node"));
  const bin = tempDir();
  symlinkSync(candidates.find(isWanted) ?? process.execPath, join(bin, "node"));
  return bin + delimiter + process.env.PATH;
}

function childrenOf(pid) {
  const { stdout } = spawnSync("ps", ["-o", "pid=", "--ppid", String(pid)], { encoding: "utf8" });
  return stdout.match(/\d+/g)?.map(Number) ?? [];
}

/** Each job's results by its id, one for each leg of a matrix. A skipped job is absent. */
function jobResults(stdout) {
  const jobs = {};
  for (const line of stdout.split("\n").filter((text) => text.includes('"jobResult"'))) {
    const { jobID, jobResult } = JSON.parse(line);
    if (jobResult !== "skipped") (jobs[jobID] ??= []).push(jobResult);
  }
  return jobs;
}

function readable(output) {
  return output.replace(/^\{.*\}$/gm, (line) => {
    const { jobID = "act", msg } = JSON.parse(line);
    return `[${jobID}] ${msg.trimEnd()}`;
  });
}

const pairs = (flag, values) => Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);

export function createRunner(
  { serverUrl, apiUrl, repo, token },
  callerText,
  { from = REPOSITORY, rewrite = (text) => text } = {},
) {
  const harness = copyOfHarness(rewrite);
  const PATH = pathWithActionsNode();
  const cache = tempDir();
  let lastRunId = 1000;

  function run(
    event,
    payload = {},
    { runId = ++lastRunId, attempt = 1, caller = callerText, file = "harness.yml", secrets = {} } = {},
  ) {
    const home = tempDir();
    const { dir } = createRepository({ [WORKFLOW]: caller });
    writeFiles(home, { "event.json": JSON.stringify(payload) });
    mkdirSync(join(home, "tmp"));
    const args = [
      ...[event, "--json", "--workflows", WORKFLOW, "--eventpath", join(home, "event.json")],
      ...["--actor", payload.sender?.login ?? "maintainer"],
      ...["--platform", "ubuntu-24.04=-self-hosted", "--container-daemon-socket", "-"],
      ...pairs("--local-repository", { [`${REPOSITORY}@${REF}`]: harness, [`${from}@${REF}`]: harness }),
      ...["--action-cache-path", join(home, "actions")],
      ...["--cache-server-addr", "127.0.0.1", "--cache-server-path", cache, "--artifact-server-addr", "127.0.0.1"],
      ...pairs("--secret", { GITHUB_TOKEN: token, ...secrets }),
      ...pairs("--env", {
        GITHUB_SERVER_URL: serverUrl,
        GITHUB_API_URL: apiUrl,
        GITHUB_REPOSITORY: repo,
        GITHUB_RUN_ID: runId,
        GITHUB_RUN_ATTEMPT: attempt,
        GITHUB_WORKFLOW_REF: `${repo}/.github/workflows/${file}@refs/heads/main`,
      }),
    ];
    const folders = { HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home, TMPDIR: join(home, "tmp") };
    const env = cleanEnv({ PATH, ...folders, ACT_DISABLE_VERSION_CHECK: "1" });
    const act = runProcess("act", args, { cwd: dir, env });

    const actionPids = () => (act.child.exitCode === null ? childrenOf(act.child.pid) : []);
    function killAction(signal = "SIGKILL") {
      const pids = actionPids();
      for (const pid of pids) process.kill(pid, signal);
      return pids;
    }
    function killRunner() {
      const pids = actionPids();
      for (const pid of [act.child.pid, ...pids]) process.kill(pid, "SIGKILL");
    }
    // A step has a session of its own, so it would outlive act.
    onTestFinished(() => void killAction());
    const ended = act.then(({ code, stdout, output }) => ({
      code,
      output: readable(output),
      jobs: jobResults(stdout),
    }));
    return Object.assign(ended, { runId, seen: act.seen, actionPids, killAction, killRunner });
  }

  return { run };
}
