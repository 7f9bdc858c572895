/**
 * A review leg that finds its run finished, beside the two things that it cannot do without: `node` on an empty file,
 * and a state read, which is `git init`, a shallow fetch of the state branch and `git show` of the run. Each is a fresh
 * process on an empty disk, against the GitHub stand-in on loopback.
 */
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { hostedProject } from "../../support/hosted.js";
import { cleanEnv } from "../../support/process.js";
import { git, tempDir, writeFiles } from "../../support/repository.js";
import { actionIn, timeStep } from "../step.js";
import { medians, timed } from "../timing.js";

const TURNS = 21;
const STATE_READ = `git init -q --bare --template= . &&
  git -c http.extraHeader="$AUTHORIZATION" fetch -q --no-tags --no-auto-gc --depth=1 "$URL" harness-state &&
  git show FETCH_HEAD:runs/GH-1.json`;

function timeStateRead({ serverUrl, repo, token }) {
  const AUTHORIZATION = `Authorization: Basic ${btoa(`x-access-token:${token}`)}`;
  const options = { cwd: tempDir(), env: cleanEnv({ AUTHORIZATION, URL: `${serverUrl}/${repo}.git` }) };
  return timed(() => promisify(execFile)("sh", ["-c", STATE_READ], options));
}

/** Leaves the server with the names of the code's files, and none of their contents. A fetch of the code then fails. */
function removeCode(gitDir) {
  for (const blob of git(gitDir, "ls-tree", "-r", "--object-only", "main").split("\n"))
    rmSync(join(gitDir, "objects", blob.slice(0, 2), blob.slice(2)));
}

export default async function idleLeg({ packageRoot }) {
  const { github, label, state } = await hostedProject();
  const { log } = await label();
  if (state()?.status !== "succeeded") throw new Error(`The run did not succeed:\n${log}`);
  removeCode(github.gitDir);
  const folder = tempDir();
  writeFiles(folder, { "empty.js": "" });

  const requestsBefore = github.count();
  const { node, read, leg } = await medians(
    {
      node: async () => (await timeStep(github, join(folder, "empty.js"))).ms,
      read: () => timeStateRead(github),
      async leg() {
        const { ms, log, outputs } = await timeStep(github, actionIn(packageRoot, "review"), { issue: "1" });
        if (outputs.status !== "succeeded") throw new Error(`The leg did not read its run:\n${log}`);
        return ms;
      },
    },
    TURNS,
  );
  const limit = 3 * node + read;
  return [
    { name: "bare node start", value: node, unit: "ms" },
    { name: "state read with git alone", value: read, unit: "ms" },
    {
      name: "idle review leg",
      value: leg,
      unit: "ms",
      target: `at most ${Math.round(limit)} ms`,
      holds: leg <= limit,
      note: "3 node starts and a state read; the server could not have sent code",
    },
    { name: "its API requests and pushes", value: (github.count() - requestsBefore) / (TURNS + 1), unit: "" },
  ];
}
