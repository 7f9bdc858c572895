import { commitFiles, git, tempDir } from "../repository.js";

/** Pushes one commit to `branch`, which starts from the default branch when it is new. Returns the commit. */
export function commitToRemote(remote, branch, files, message) {
  const dir = tempDir();
  git(dir, "clone", "--quiet", remote, ".");
  const exists = git(dir, "for-each-ref", `refs/remotes/origin/${branch}`) !== "";
  git(dir, "switch", "--quiet", "--detach", exists ? `refs/remotes/origin/${branch}` : "HEAD");
  const commit = commitFiles(dir, files, message);
  git(dir, "push", "--quiet", "origin", `HEAD:refs/heads/${branch}`);
  return commit;
}
