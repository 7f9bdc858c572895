import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import picomatch from "picomatch";
import { createRepository, git, GIT_ENV, tempDir } from "../repository.js";
import { isPermitted } from "./credentials.js";
import { headOf, readRefs } from "./refs.js";
import { JOB_USER } from "./world.js";

// Only a hook sees the pushed commits before they are accepted. It applies two settings:
//   rejectWorkflowChanges   each workflow file of a branch must be on the tip of another branch, and none may be deleted
//   pushProtection          a pattern that no line of a new file may match; only the first five places are named
const PRE_RECEIVE = `#!/bin/sh
workflows() { git ls-tree -r "$1" -- .github/workflows; }
while read -r old new ref; do
  case "$new" in *[!0]*) ;; *) continue ;; esac
  if [ -n "$GUARDS_WORKFLOWS" ]; then
    known=$(git for-each-ref --format='%(refname)' refs/heads | grep -vxF "$ref" | while read -r other; do workflows "$other"; done)
    path=$({
      workflows "$new" | grep -vxF "$known" | cut -f 2
      git log --format= --name-only --diff-filter=D "$new" --not --all -- .github/workflows
    } | head -n 1)
    [ -z "$path" ] || { echo "changed workflow <$path>"; exit 1; }
  fi
  [ -n "$SECRET_PATTERN" ] || continue
  found=$(git rev-list "$new" --not --all | while read -r commit; do
    git diff-tree -r --root --no-commit-id --name-only -z "$commit" | xargs -0r git grep -noE "$SECRET_PATTERN" "$commit" --
  done | head -n 5 | cut -d : -f 1-3 | sed 's/.*/secret <&>/')
  [ -z "$found" ] || { echo "$found"; exit 1; }
done
`;

const HOOKS = "push-hooks";
const SETTINGS = [
  "uploadpack.allowFilter=true",
  "uploadpack.allowAnySHA1InWant=true",
  "receive.autogc=false",
  "core.fsync=none",
  "pack.threads=1",
];

const packet = (text) => (Buffer.byteLength(text) + 4).toString(16).padStart(4, "0") + text;

export function createBareRepository(files, branch) {
  const gitDir = join(tempDir(), "widgets.git");
  git(createRepository(files, { branch }).dir, "clone", "--quiet", "--bare", "--template=", ".", gitDir);
  mkdirSync(join(gitDir, HOOKS));
  writeFileSync(join(gitDir, HOOKS, "pre-receive"), PRE_RECEIVE, { mode: 0o755 });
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
  const report = ["unpack ok\n", ...refs.map((ref) => `ng ${ref} ${reason}\n`)].map(packet).join("");
  const raw = `${remark ? packet(`\x02${remark}`) : ""}${packet(`\x01${report}0000`)}0000`;
  return { status: 200, headers: { "content-type": "application/x-git-receive-pack-result" }, raw };
}

async function runService(gitDir, args, { input, protocol, rules }) {
  const hooks = rules ? join(gitDir, HOOKS) : devNull;
  const env = { ...GIT_ENV, ...rules, PATH: process.env.PATH, GIT_PROTOCOL: protocol };
  const settings = [...SETTINGS, `core.hooksPath=${hooks}`].flatMap((setting) => ["-c", setting]);
  const service = spawn("git", [...settings, ...args, "--stateless-rpc", gitDir], {
    env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  // It may answer without reading all of a request.
  service.stdin.on("error", () => {}).end(input);
  return Buffer.concat(await service.stdout.toArray());
}

/** What git can do is the same for every repository, so it is asked once. */
const capabilities = {};

async function advertise(gitDir, service, protocol) {
  const ask = () => runService(gitDir, [service, "--advertise-refs"], { protocol });
  if (service === "upload-pack" && protocol === "version=2") return (capabilities.fetch ??= await ask());
  const heading = `${packet(`# service=git-${service}\n`)}0000`;
  const refs = readRefs(gitDir);
  if (service === "upload-pack" || refs.length === 0) return heading + (await ask());
  capabilities.push ??= /\0.*/.exec(await ask())[0];
  const lines = refs.map(([ref, id], index) => packet(`${id} ${ref}${index === 0 ? capabilities.push : ""}\n`));
  return `${heading}${lines.join("")}0000`;
}

/** The protocol lets a server ignore the prefixes that a client asks for. Only git can say what a tag points to. */
function listRefs(gitDir) {
  const refs = readRefs(gitDir);
  const head = headOf(gitDir);
  const tip = refs.find(([ref]) => ref === head)?.[1];
  if (!tip || refs.some(([ref]) => ref.startsWith("refs/tags/"))) return null;
  const lines = [`${tip} HEAD symref-target:${head}`, ...refs.map(([ref, id]) => `${id} ${ref}`)];
  return `${lines.map((line) => packet(`${line}\n`)).join("")}0000`;
}

/** What `git http-backend` does, without its two processes a request. */
async function runBackend({ gitDir, settings }, { method, url, headers, content, login }) {
  const service = url.href.endsWith("git-receive-pack") ? "receive-pack" : "upload-pack";
  const protocol = headers["git-protocol"];
  const reply = (kind, raw) => ({
    status: 200,
    headers: { "content-type": `application/x-git-${service}-${kind}` },
    raw,
  });
  if (method === "GET") return reply("advertisement", await advertise(gitDir, service, protocol));
  const input = headers["content-encoding"] === "gzip" ? gunzipSync(content) : content;
  const listing = input.includes("command=ls-refs") && service === "upload-pack" && listRefs(gitDir);
  if (listing) return reply("result", listing);
  const GUARDS_WORKFLOWS = login === JOB_USER && settings.rejectWorkflowChanges ? "1" : "";
  const SECRET_PATTERN = settings.pushProtection?.source ?? "";
  const rules = GUARDS_WORKFLOWS || SECRET_PATTERN ? { GUARDS_WORKFLOWS, SECRET_PATTERN } : undefined;
  return reply("result", await runService(gitDir, [service], { input, protocol, rules }));
}

function secretRejection(world, refs, places) {
  const remark = [
    `error: GH013: Repository rule violations found for ${refs[0]}.`,
    "- GITHUB PUSH PROTECTION",
    "    Resolve the following violations before pushing again",
    "    - Push cannot contain secrets",
    "       locations:",
    ...places.flatMap(([, commit, place]) => [`         - commit: ${commit}`, `           path: ${place}`]),
    "       (?) To push, remove secret from commit(s) or follow this URL to allow the secret.",
    `       ${world.serverUrl}/${world.repo}/security/secret-scanning/unblock-secret/1\n`,
  ];
  return rejection(refs, "push declined due to repository rule violations", remark.join("\n"));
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
  const places = [...reply.raw.toString().matchAll(/secret <(\w+):(.+?)>/g)];
  if (places.length > 0) return secretRejection(world, refs, places);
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
