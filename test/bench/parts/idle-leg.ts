/** A review leg that finds its run finished: a fresh process on an empty disk, against the GitHub stand-in on loopback. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { hostedProject } from "../../support/hosted.js";
import { git } from "../../support/repository.js";
import { actionIn, timeStep } from "../step.js";
import { medians } from "../timing.js";

const TURNS = 21;
const LIMIT_MS = 1000;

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

  const requestsBefore = github.count();
  async function timeLeg() {
    const { ms, log, outputs } = await timeStep(github, actionIn(packageRoot, "review"), { issue: "1" });
    if (outputs.status !== "succeeded") throw new Error(`The leg did not read its run:\n${log}`);
    return ms;
  }
  const { leg } = await medians({ leg: timeLeg }, TURNS);
  return [
    {
      name: "idle review leg",
      value: leg,
      unit: "ms",
      target: `at most ${LIMIT_MS} ms`,
      holds: leg <= LIMIT_MS,
      note: "the server could not have sent code",
    },
    { name: "its API requests and pushes", value: (github.count() - requestsBefore) / (TURNS + 1), unit: "" },
  ];
}
