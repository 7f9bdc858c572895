import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import picomatch from "picomatch";
import { createRepository, git, GIT_ENV, tempDir } from "../repository.js";
import { isPermitted } from "./credentials.js";
import { JOB_USER } from "./world.js";

// Only a hook sees the pushed commits before they are accepted.
const PRE_RECEIVE = `#!/bin/sh
[ -n "$REJECT_WORKFLOW_CHANGES" ] || exit 0
while read -r old new ref; do
  case "$new" in *[!0]*) ;; *) continue ;; esac
  path=$(git log --format= --name-only "$new" --not --all -- .github/workflows | head -n 1)
  [ -z "$path" ] || { echo "changed workflow <$path>"; exit 1; }
done
`;

export function createBareRepository(files, branch) {
  const gitDir = join(tempDir(), "widgets.git");
  git(createRepository(files, { branch }).dir, "clone", "--quiet", "--bare", ".", gitDir);
  const settings = { "uploadpack.allowFilter": true, "uploadpack.allowAnySHA1InWant": true, "receive.autogc": false };
  for (const [key, value] of Object.entries(settings)) git(gitDir, "config", key, String(value));
  mkdirSync(join(gitDir, "hooks"), { recursive: true });
  writeFileSync(join(gitDir, "hooks/pre-receive"), PRE_RECEIVE, { mode: 0o755 });
  return gitDir;
}

function pushedRefs(content) {
  const refs = [];
  for (let at = 0, length; (length = parseInt(content.toString("ascii", at, at + 4), 16)) > 0; at += length) {
    const command = /^[0-9a-f]+ [0-9a-f]+ ([^\0\n]+)/.exec(content.toString("utf8", at + 4, at + length));
    if (command) refs.push(command[1]);
  }
  return refs;
}

/** A hook cannot word the reason that git prints beside a ref, so the report is written here. */
function rejection(refs, reason, remark) {
  const packet = (text) => (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;
  const report = ["unpack ok\n", ...refs.map((ref) => `ng ${ref} ${reason}\n`)].map(packet).join("");
  const raw = `${remark ? packet(`\x02${remark}`) : ""}${packet(`\x01${report}0000`)}0000`;
  return { status: 200, headers: { "content-type": "application/x-git-receive-pack-result" }, raw };
}

async function runBackend(world, { method, url, headers, content, login }) {
  const env = {
    ...GIT_ENV,
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: dirname(world.gitDir),
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: headers["git-protocol"],
    PATH_INFO: url.pathname.replace(/^\/[^/]+\/[^/]+/, "/widgets.git"),
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: method,
    CONTENT_TYPE: headers["content-type"],
    HTTP_CONTENT_ENCODING: headers["content-encoding"],
    REMOTE_USER: login,
    REJECT_WORKFLOW_CHANGES: login === JOB_USER && world.settings.rejectWorkflowChanges ? "1" : "",
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  // It may answer without reading all of a request.
  backend.stdin.on("error", () => {}).end(content);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const lines = output.toString("ascii", 0, end).split("\r\n");
  const { Status = "200", ...fields } = Object.fromEntries(lines.map((line) => line.split(": ")));
  return { status: parseInt(Status), headers: fields, raw: output.subarray(end + 4) };
}

async function answerPush(world, request, refs) {
  const { rejectedBranches } = world.settings;
  const rejected = refs.find((ref) => picomatch.isMatch(ref.replace("refs/heads/", ""), rejectedBranches));
  if (rejected) {
    const remark =
      `error: GH013: Repository rule violations found for ${rejected}.\n` +
      `Review all repository rules at ${world.serverUrl}/${world.repo}/rules?ref=${encodeURIComponent(rejected)}\n\n` +
      "- Commits must have verified signatures.\n\n";
    return rejection(refs, "push declined due to repository rule violations", remark);
  }
  const reply = await runBackend(world, request);
  const path = /changed workflow <(.+)>/.exec(reply.raw)?.[1];
  if (!path) return reply;
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return rejection(refs, reason);
}

export function isGitRequest(url) {
  return /^\/[^/]+\/[^/]+\/(info\/refs|git-upload-pack|git-receive-pack)$/.test(url.pathname);
}

/** Reads a request of git's HTTP protocol. Only a push has `details`. */
export function gitCall(world, request) {
  const { url, login, content } = request;
  const refuse = (status, raw, headers) => ({
    answer: () => ({ status, raw, headers: { "content-type": "text/plain", ...headers } }),
  });
  if (login === null) return refuse(401, "Invalid username or token.", { "www-authenticate": 'Basic realm="GitHub"' });
  if (![`/${world.repo}/`, `/${world.repo}.git/`].some((prefix) => url.pathname.startsWith(prefix))) {
    return refuse(404, "Repository not found.");
  }
  const mayPush = isPermitted(world, request, "contents: write");
  if (url.href.endsWith("git-receive-pack") && !mayPush) {
    return refuse(403, `Permission to ${world.repo}.git denied to ${login}.`);
  }

  const refs = url.pathname.endsWith("/git-receive-pack") ? pushedRefs(content) : [];
  if (refs.length === 0) return { answer: () => runBackend(world, request) };
  return { details: { operation: "git/push", refs }, answer: () => answerPush(world, request, refs) };
}
