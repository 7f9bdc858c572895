import { mkdir } from "node:fs/promises";
import { Git } from "./git.js";
import { RemoteBranches } from "./remote-branches.js";
import type { Remote } from "./remote.js";

/** A bare repository of this process's own, and the remote whose branches are fetched into it. */
export interface Scratch {
  git: Git;
  branches: RemoteBranches;
}

export function repoUrlOf(serverUrl: string, repo: string): string {
  return `${serverUrl.replace(/\/$/, "")}/${repo}`;
}

export async function openScratch(dir: string, remote: Remote, clones: string[] = []): Promise<Scratch> {
  await mkdir(dir, { recursive: true });
  const git = new Git(dir, process.env, { remote, clones });
  await git.text(["init", "--quiet", "--bare", "--template="]);
  return { git, branches: new RemoteBranches(git, remote) };
}
