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

/** The number of the issue at this address, if it is one of this repository's. Else the text itself. */
export function withoutRepository(target: string, repoUrl: string | null | undefined): string {
  const [, repo, number = ""] = /^(.*?)\/issues\/(\d+)\/?(?:[?#].*)?$/.exec(target) ?? [];
  return repo && repo.toLowerCase() === repoUrl?.toLowerCase() ? number : target;
}

/** The trackers beside the code host. Where authors are not proved, anyone can post under any name. */
export const EXTERNAL_TRACKERS = {
  tapd: { title: "TAPD", provesAuthors: false },
  jira: { title: "Jira", provesAuthors: true },
  linear: { title: "Linear", provesAuthors: true },
} as const;

export type ExternalName = keyof typeof EXTERNAL_TRACKERS;

export function externalRunId(tracker: ExternalName, key: string): string {
  return `${tracker.toUpperCase()}-${key}`;
}

/** The external tracker that a run's item is in. Null for a GitHub issue and a local one. */
export function externalOf(id: string): ExternalName | null {
  const name = /^([A-Z]+)-(?:\w+-)?\d+(?:-[a-z]+)?$/.exec(id)?.[1]?.toLowerCase() ?? "";
  return Object.hasOwn(EXTERNAL_TRACKERS, name) ? (name as ExternalName) : null;
}

/** Whether the run's issue is a file or a sentence, which no other machine knows of. */
export function isLocal(run: { issue_id: string; issue_number: number | null }): boolean {
  return run.issue_number === null && externalOf(run.issue_id) === null;
}

/** What a dispatch and the actions' `issue` call the run. */
export function issueInputOf(run: { issue_id: string; issue_number: number | null }): string {
  return String(run.issue_number ?? run.issue_id);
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

/** Does not recognise a local issue's branch, because no GitHub event concerns a local issue. */
export function runIdOfPullBranch(branch: string): string | null {
  const id = /^harness\/(.+)$/.exec(branch)?.[1] ?? "";
  return /^GH-[1-9]\d*$/.test(id) || externalOf(id) ? id : null;
}

export function workBranch(id: string): string {
  return WORK_PREFIX + refSafe(id);
}

/** Null when Harness would never give a branch this name, which means that a person made it. */
export function runIdOfWorkBranch(branch: string): string | null {
  const id = branch
    .slice(WORK_PREFIX.length)
    .replace(/%([0-9A-F]{2})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return (/^(GH-\d+|local-.*)$/s.test(id) || externalOf(id)) && workBranch(id) === branch ? id : null;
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
