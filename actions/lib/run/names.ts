/** Harness switches the hourly sweep on and off, and knows both sweeps by their files' names. */
export const HOURLY_WORKFLOW = "harness-hourly.yml";
export const DAILY_WORKFLOW = "harness-daily.yml";

export const STATE_BRANCH = "harness-state";

export const WORK_PREFIX = "harness/work/";

export function githubRunId(issueNumber: number): string {
  return `GH-${issueNumber}`;
}

/** The number in `7`, `#7` or `GH-7`; null for any other text. */
export function issueNumberIn(target: string): number | null {
  const digits = /^(?:#|GH-)?(\d+)$/i.exec(target)?.[1];
  return digits === undefined ? null : Number(digits);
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

/** Recognises only the branches of GitHub issues, because no GitHub event concerns a local issue. */
export function runIdOfPullBranch(branch: string): string | null {
  return /^harness\/(GH-[1-9]\d*)$/.exec(branch)?.[1] ?? null;
}

export function workBranch(id: string): string {
  return WORK_PREFIX + refSafe(id);
}

/** Null when Harness would never give a branch this name, which means that a person made it. */
export function runIdOfWorkBranch(branch: string): string | null {
  const id = branch
    .slice(WORK_PREFIX.length)
    .replace(/%([0-9A-F]{2})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return /^(GH-\d+|local-.*)$/s.test(id) && workBranch(id) === branch ? id : null;
}

/** Where a repository keeps what it tells Harness's agents: prompts, profiles and lessons. */
export const GUIDANCE_DIR = ".github/harness";
export const PROFILES_DIR = `${GUIDANCE_DIR}/profiles`;
export const AGENTS_DIR = `${GUIDANCE_DIR}/agents`;

export function isGuidance(path: string): boolean {
  return path.startsWith(`${GUIDANCE_DIR}/`) && /\.md$/i.test(path);
}

/** The one file that a RESEARCH run writes. It is delivered as text, and reaches no pull request. */
export const REPORT_FILE = "harness-report.md";

/** Where a run's result is kept on the state branch. */
export function keptReportPath(id: string): string {
  return `reports/${id}.md`;
}
