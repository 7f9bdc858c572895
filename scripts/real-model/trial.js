import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ENV, git } from "../../demo/repository.js";

const HIDDEN_TIMEOUT_MS = 20_000;
const FINISHED = "Every hidden test ran.";
const SYSTEM = ["/usr", "/bin", "/lib", "/lib64"].flatMap((path) => ["--ro-bind-try", path, path]);

function writeFiles(dir, files) {
  mkdirSync(dir, { recursive: true });
  for (const [path, content] of Object.entries(files)) writeFileSync(join(dir, path), content);
  return dir;
}

/** The code is a model's, so it runs confined, and an early `exit(0)` in it is no pass. */
function passesHidden(issue, dir) {
  const confined = ["--unshare-all", "--die-with-parent", ...SYSTEM, "--ro-bind", dir, "/code", "--chdir", "/code"];
  const python = ["env", "-i", "PATH=/usr/local/bin:/usr/bin", "python3", "-c", `${issue.hidden}print("${FINISHED}")`];
  const { status, stdout } = spawnSync("bwrap", [...confined, ...python], {
    encoding: "utf8",
    timeout: HIDDEN_TIMEOUT_MS,
  });
  return status === 0 && stdout.includes(FINISHED);
}

/** Why the issue's hidden tests cannot judge a fix, or null. */
export function fixtureProblem(issue, root) {
  const passes = (name, files) => passesHidden(issue, writeFiles(join(root, `${issue.name}-${name}`), files));
  if (passes("before", issue.files)) return `The hidden tests of ${issue.name} pass with no fix. Make them stricter.`;
  if (passes("reference", { ...issue.files, ...issue.fix })) return null;
  return `The hidden tests of ${issue.name} fail on its reference fix. They need bwrap, and python3 under /usr.`;
}

function createRepository(issue, dir) {
  writeFiles(dir, { ...issue.files, ".gitignore": "__pycache__/\n" });
  git(dir, "init", "--initial-branch=main");
  git(dir, "add", "--all");
  git(dir, "commit", "--message", "Start");
}

/** Runs one issue through `harness run`, and scores it. Null when Harness refused to start, and has said why. */
export async function runTrial(issue, { root, cli, configFile }) {
  const dir = join(root, issue.name);
  const issueFile = `${dir}.md`;
  createRepository(issue, dir);
  writeFileSync(issueFile, `# ${issue.title}\n\n${issue.body}\n`);

  const startedAt = Date.now();
  const args = [cli, "run", issueFile, "--config", configFile, "--json"];
  const child = spawn(process.execPath, args, { cwd: dir, env: ENV, stdio: ["ignore", "pipe", "inherit"] });
  const [json] = await Promise.all([text(child.stdout), once(child, "close")]);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const run = json && JSON.parse(json).runs[0];
  if (!run) return null;

  const exists = (branch) => git(dir, "branch", "--list", branch) !== "";
  const work = [run.branch, `harness/work/${run.issue_id}`].find(exists) ?? "main";
  git(dir, "worktree", "add", "--detach", `${dir}-result`, work);
  return {
    issue: issue.name,
    status: run.status,
    offered: exists(run.branch),
    hidden_pass: passesHidden(issue, `${dir}-result`),
    rounds: run.usage.rounds,
    reviews: run.review_count,
    calls: run.usage.calls,
    tokens_in: run.usage.prompt_tokens,
    tokens_out: run.usage.completion_tokens,
    seconds,
    error: run.error,
  };
}

export function outcomeOf({ offered, hidden_pass }) {
  if (!offered) return "unsolved";
  return hidden_pass ? "solved" : "WRONG BRANCH";
}
