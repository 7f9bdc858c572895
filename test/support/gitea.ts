import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { commitToRemote } from "./github/remote.js";
import { freePort } from "./process.js";
import { createRepository, git } from "./repository.js";

const OWNER = "maintainer";
const PASSWORD = "a-password-for-tests";
const NOBODY = 65534;

function settings(dir, port) {
  return `WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
LFS_MAX_FILE_SIZE = 1024
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`;
}

async function launch() {
  const dir = mkdtempSync(join(tmpdir(), "harness-gitea-"));
  const port = await freePort();
  const config = join(dir, "app.ini");
  writeFileSync(config, settings(dir, port));

  // Gitea refuses to run as root.
  const identity = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (identity.uid) for (const path of [dir, config]) chownSync(path, NOBODY, NOBODY);
  const options = { ...identity, cwd: dir, env: { PATH: process.env.PATH, HOME: dir, GITEA_WORK_DIR: dir } };
  // That user cannot reach a program that is installed in root's home folder.
  const program = join(dir, "gitea");
  copyFileSync(execFileSync("sh", ["-c", "command -v gitea"], { encoding: "utf8" }).trim(), program);
  const server = spawn(program, ["web", "--config", config], options);
  let log = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log += chunk));
  await once(server, "spawn");
  const closed = once(server, "exit");

  async function stop() {
    server.kill("SIGKILL");
    await closed;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  const serverUrl = `http://127.0.0.1:${port}`;
  try {
    const deadline = Date.now() + 90_000;
    while (!(await fetch(`${serverUrl}/api/healthz`).catch(() => null))?.ok) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error(`Gitea did not start:\n${log}`);
      await sleep(100);
    }
    const account = ["--username", OWNER, "--password", PASSWORD, "--email", `${OWNER}@example.com`];
    const create = ["admin", "user", "create", "--config", config, "--admin", "--access-token", ...account];
    const { stdout } = await promisify(execFile)(program, create, options);
    return { serverUrl, token: stdout.match(/\b[0-9a-f]{40}\b/)[0], stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * A real Gitea on loopback, with the user `maintainer`. It takes seconds to start, so share one:
 * `beforeAll(async () => { gitea = await startGitea(); return gitea.stop; })`.
 * `createRepository`, called within a test, gives the same helpers as the GitHub stand-in; here they are async.
 */
export async function startGitea() {
  const { serverUrl, token, stop } = await launch();
  const apiUrl = `${serverUrl}/api/v1`;
  const users = new Set([OWNER]);
  let repositories = 0;

  async function api(method, path, body, by = OWNER) {
    const headers = { authorization: `token ${token}`, "content-type": "application/json", sudo: by };
    const response = await fetch(apiUrl + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text ? JSON.parse(text) : null;
  }

  async function createGiteaRepository({ files = { "README.md": "# Widgets\n" }, defaultBranch = "main" } = {}) {
    const name = `widgets-${++repositories}`;
    const repo = `${OWNER}/${name}`;
    const call = (method, path, body, by) => api(method, `/repos/${repo}${path}`, body, by);
    await api("POST", "/user/repos", { name, default_branch: defaultBranch });
    const cloneUrl = `${serverUrl.replace("//", `//${OWNER}:${token}@`)}/${repo}.git`;
    git(createRepository(files, { branch: defaultBranch }).dir, "push", "--quiet", cloneUrl, defaultBranch);
    // Gitea takes note of a push some time after it has answered.
    while ((await call("GET", "")).empty) await sleep(50);

    const labelIds = new Map();
    async function labelId(label) {
      if (!labelIds.has(label))
        labelIds.set(label, (await call("POST", "/labels", { name: label, color: "#0e8a16" })).id);
      return labelIds.get(label);
    }

    async function payload(action, number, by, extra) {
      const [issue, repository] = await Promise.all([call("GET", `/issues/${number}`), call("GET", "")]);
      return { action, issue, repository, sender: { login: by, type: "User" }, ...extra };
    }

    return {
      serverUrl,
      apiUrl,
      repo,
      token,
      cloneUrl,
      call,
      async addUser(login, permission) {
        const account = { username: login, password: PASSWORD, email: `${login}@example.com` };
        if (!users.has(login)) await api("POST", "/admin/users", { ...account, must_change_password: false });
        users.add(login);
        if (permission !== "none") await call("PUT", `/collaborators/${login}`, { permission });
      },
      async openIssue({ title = "An issue", body = "", labels = [], by = OWNER } = {}) {
        const ids = [];
        for (const label of labels) ids.push(await labelId(label));
        const { number } = await call("POST", "/issues", { title, body, labels: ids }, by);
        return payload("opened", number, by);
      },
      async labelIssue(number, label = "harness-ready", { by = OWNER } = {}) {
        await call("POST", `/issues/${number}/labels`, { labels: [await labelId(label)] }, by);
        return payload("labeled", number, by, { label: { name: label } });
      },
      async unlabelIssue(number, label = "harness-ready", { by = OWNER } = {}) {
        await call("DELETE", `/issues/${number}/labels/${await labelId(label)}`, undefined, by);
        return payload("unlabeled", number, by, { label: { name: label } });
      },
      async editIssue(number, { by = OWNER, ...changes }) {
        await call("PATCH", `/issues/${number}`, changes, by);
        return payload("edited", number, by);
      },
      async closeIssue(number, { by = OWNER } = {}) {
        await call("PATCH", `/issues/${number}`, { state: "closed" }, by);
        return payload("closed", number, by);
      },
      addComment: (number, body, { by = OWNER } = {}) => call("POST", `/issues/${number}/comments`, { body }, by),
      deleteComment: (id) => call("DELETE", `/issues/comments/${id}`),
      comments: (number) => call("GET", `/issues/${number}/comments`),
      pulls: () => call("GET", "/pulls?state=all&sort=oldest"),
      /** Commits to `branch`, which starts from the default branch when it is new. */
      commit(branch, changes, message) {
        return commitToRemote(cloneUrl, branch, changes, message);
      },
    };
  }

  return { serverUrl, apiUrl, user: OWNER, token, api, createRepository: createGiteaRepository, stop };
}
