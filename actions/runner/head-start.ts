import { tmpdir } from "node:os";
import { join } from "node:path";
import { openScratch, repoUrlOf, type Scratch } from "../lib/git/scratch.js";
import { ownFolder } from "../lib/stages/host/own-folder.js";
import { jobToken, variable } from "./variables.js";

/** What a step needs to reach the repository. It takes little code, so a step can look before it loads the rest. */
export interface HeadStart {
  /** A folder of this process's own, which the step removes. */
  root: string;
  /** Rejects when the runner's variables are missing. */
  scratch: Promise<Scratch>;
}

export async function scratchIn(root: string, name: string): Promise<Scratch> {
  const token = jobToken();
  const url = `${repoUrlOf(variable("GITHUB_SERVER_URL"), variable("GITHUB_REPOSITORY"))}.git`;
  return openScratch(join(root, name), { url, token });
}

export async function headStart(): Promise<HeadStart> {
  const root = await ownFolder(process.env.RUNNER_TEMP || tmpdir());
  return { root, scratch: scratchIn(root, "git") };
}
