import { commitFiles, git, tempDir } from "../support/repository.js";

/** Commits to the state branch from a clone, as a person does, then adds `later` commits that change nothing. */
export function editByHand(dir, files, later = 0) {
  const clone = tempDir();
  git(clone, "clone", "--quiet", "--branch", "harness-state", dir, ".");
  commitFiles(clone, files);
  for (let count = 0; count < later; count++) git(clone, "commit", "--quiet", "--allow-empty", "--message", "Later");
  git(clone, "push", "--quiet");
}
