export interface Issue {
  /** The id of its run: `GH-7` or `local-fix-login`. */
  id: string;
  number: number | null;
  url: string | null;
  title: string;
  body: string;
  state: "open" | "closed";
  labels: string[];
  author: string | null;
}

export interface PullRequestDraft {
  head: string;
  base: string;
  title: string;
  body: string;
  /** It is opened as a draft. One that is open stays as it is. */
  isDraft?: boolean;
}

/** Where a run's progress and result go. Each call converges: it finds before it makes, and mends a duplicate. */
export interface Tracker {
  /** Puts `markdown` in the issue's one progress comment, and returns that comment's id. */
  showProgress(issueNumber: number, markdown: string, knownId: number | null): Promise<number>;
  /** Opens the pull request of `head`, or updates the open one, and returns its URL. */
  publish(draft: PullRequestDraft): Promise<string>;
}

/** GitHub ignores case in the names of labels. */
export function hasLabel(labels: readonly string[], name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}
