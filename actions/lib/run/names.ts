export const STATE_BRANCH = "harness-state";

export function githubRunId(issueNumber: number): string {
  return `GH-${issueNumber}`;
}

export function localRunId(fileName: string): string {
  return `local-${fileName.replace(/\.md$/i, "")}`;
}

/** A file name can hold what a branch name cannot. Percent-encoding keeps two different ids apart. */
function refSafe(id: string): string {
  // eslint-disable-next-line no-control-regex
  const forbidden = /[\x00-\x20\x7f~^:?*[\\/%]|\.(?=\.|$|lock$)|@(?=\{)/g;
  return id.replace(forbidden, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0").toUpperCase()}`);
}

export function pullBranch(id: string): string {
  return `harness/${refSafe(id)}`;
}

export function workBranch(id: string): string {
  return `harness/work/${refSafe(id)}`;
}
