import { join } from "node:path";
import { Machine } from "../support/actions/machine.js";
import { tempDir } from "../support/repository.js";
import { timed } from "./timing.js";

/** Runs `node main` on a runner with an empty disk, as a step of a job on the GitHub stand-in: `{ ms, log, outputs }`. */
export async function timeStep(github, main, inputs = {}) {
  let log = "";
  const machine = new Machine({ dir: tempDir(), nodeArgs: [] }, {}, (text) => (log += text));
  const given = Object.entries({ "github-token": github.token, ...inputs });
  const variables = {
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_REPOSITORY: github.repo,
    GITHUB_RUN_ID: "1",
    ...Object.fromEntries(given.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
  };
  let ended;
  const ms = await timed(async () => (ended = await machine.run(main, variables)));
  machine.wipe();
  if (ended.code !== 0) throw new Error(`${main} exited with ${ended.code}:\n${log}`);
  return { ms, log, outputs: ended.outputs };
}

export const actionIn = (packageRoot, name) => join(packageRoot, "dist", name, "index.js");
