import type { TrackerSettings } from "../config/trackers.js";
import type { Run } from "../run/schema.js";

export type { TrackerSettings };

/** What a run keeps of its issue's `id`, `url` and `file`, which may be days old, and how far the run has come. */
export type IssueRef = Pick<Run, "issue_id" | "issue_url" | "issue_file"> & Partial<Pick<Run, "status" | "follow">>;

/**
 * Where issues come from, and where their progress is posted. Code and pull requests are not a tracker's concern.
 * `local/` and `github/` implement it, and `external/` does for every other tracker, on the few calls of a `Service`.
 * `test/trackers/tracker.test.ts` holds them all to the rules below.
 *
 * - `settings` is the whole `tracker` section of the config.
 * - Keep nothing between calls. Issues and permissions change while a run works, and callers ask in order to find out.
 * - Throw a `Failure` that names the remedy: `network` for an outage or a rate limit, after which a run is retried;
 *   `setting` for refused credentials and `config` for an unusable issue, after which it waits for a person. Never
 *   answer "missing" or "withdrawn" because a request failed, since that can cancel a run.
 */
export interface Tracker {
  /**
   * Reads the issue that a person named on the command line or in a dispatch. `target` is what they typed, such as `7`,
   * `#7`, `GH-7`, a URL or a file's path. Naming an issue is a request for a run, so it needs no label. Throws a `config`
   * Failure when there is no such issue, or when it is in a state in which no run may start, such as closed.
   */
  named(target: string, settings: TrackerSettings): Promise<Issue>;

  /**
   * Reads the issue of an existing run again, so that the caller can see whether it was edited. Throws as `named` does.
   * A tracker that cannot find every issue by its id returns null instead, and the run goes on with its stored text:
   * a local run may have come from a sentence.
   */
  current(run: IssueRef, settings: TrackerSettings): Promise<Issue | null>;

  /**
   * Lists every issue that asks for a run, such as the open ones with a configured label, in the order in which they
   * should start: oldest first, where issues have an age. Include issues that already have a run, and do not check who
   * labelled them; the caller checks both. An issue that cannot be read must not hide the others: leave it out, and add
   * a message for the user to `problems`.
   */
  ready(settings: TrackerSettings): Promise<{ issues: Issue[]; problems: string[] }>;

  /**
   * When a trusted person last asked for a run on the issue, as by applying the label. Null if none has, if an
   * untrusted person has changed the title or body since, or if that cannot be determined. This check is what keeps a
   * stranger's text from instructing the agents.
   *
   * A time later than the moment when a run stopped counts as asking again, and restarts the run. So never return the
   * present time: a tracker that trusts every issue and records no such time returns `new Date(0)`.
   *
   * `cannotTell` is given the reason and the remedy when the answer is null only because it cannot be determined.
   */
  vouchedAt(issue: Issue, settings: TrackerSettings, cannotTell?: (problem: string) => void): Promise<Date | null>;

  /**
   * Null while the issue's run should go on. Otherwise a sentence for the user, such as "The label was removed.", with
   * which the run is cancelled. A deleted issue, or one in a state in which no run may start, is withdrawn; this does
   * not throw for them. A missing label counts only with `needsLabel`, because a run that was started by name never had
   * one. A tracker that cannot tell, as for local files, always returns null.
   */
  whyWithdrawn(run: IssueRef, settings: TrackerSettings, options?: { needsLabel: boolean }): Promise<string | null>;

  /**
   * The issues that the tracker says must be done before this one: see `Blocker`. `issue` is the issue, if the caller has
   * just read it, which can save a request.
   */
  blockers(run: IssueRef, settings: TrackerSettings, issue?: Issue): Promise<Blocker[]>;

  /**
   * Opens one part of an issue, and returns it with the draft's text. One issue for each position must remain even if
   * the call is repeated after a crash, or two jobs make it at once. Missing where Harness opens no issues.
   */
  openSubIssue?(parent: ParentRef, draft: SubIssueDraft, settings: TrackerSettings): Promise<Issue>;

  /**
   * Whether this person may start and steer runs, and have their comments shown to the agents. On GitHub that takes
   * write access. `login` is spelled as in `Issue.author` and `Comment.author`. An unknown account is not trusted.
   */
  isTrusted(login: string): Promise<boolean>;

  /**
   * The issue's comments, or null if the tracker has none, in which case nothing is posted. It makes no request itself.
   */
  discussion(run: IssueRef): Discussion | null;
}

export interface Issue {
  /**
   * Also the id of the issue's run, such as `GH-7` or `local-fix-login`. It names the run's files and branches, so it
   * must never change, must hold no `/`, and needs a prefix that no other tracker uses. `run/names.ts` makes and
   * recognises ids.
   */
  id: string;
  /** The ids that it had before it was moved, where a move changes its name. A run under one of them is still its run. */
  formerIds?: string[];
  /** The issue's number on GitHub, which the pull request closes. Null for an issue from anywhere else. */
  number: number | null;
  /** The page where a person can read the issue, if there is one. */
  url: string | null;
  /** For a local issue outside the issue folder: its path from the checkout's root. */
  file?: string;
  title: string;
  /** Markdown, or empty. An unedited issue must always give the same title and body: a difference counts as an edit. */
  body: string;
  /** A tracker with more states maps each of them to one of these. */
  state: "open" | "closed";
  labels: string[];
  /** The name in the tracker's own priority field, such as `Highest`. It orders the queue as a label does. */
  priority?: string;
  /** Null for a deleted account, or where issues have no author. */
  author: string | null;
  /** On GitHub: it has "blocked by" links to open issues. */
  hasBlockerLinks?: boolean;
  /** For a local issue: the files that its front matter says it is blocked by. */
  blockedBy?: string[];
}

export type ParentRef = Pick<Run, "issue_id" | "trace_id" | "started_at">;

export interface SubIssueDraft {
  /** Among the parent's sub-issues, from 1. */
  position: number;
  title: string;
  markdown: string;
  labels: string[];
  blockedBy: Issue[];
}

/** How Harness knows a sub-issue that it has opened. It is visible, since a run reports an issue's hidden text. */
export const subIssueMark = ({ trace_id }: ParentRef, position: number) => `\`harness:${trace_id}-${position}\``;

export const hasSubIssueMark = (body: string) => /^Part \d+ of .*`harness:\w+-\d+`/.test(body);

export interface Blocker {
  /** As people call it, such as `#7` or `ENG-7`. */
  name: string;
  /** The id that its run has, or would have. Null for an issue that this repository cannot run. */
  id: string | null;
  /** The issue names it, and there is no such issue. It blocks nothing, but may be a typing mistake. */
  isMissing?: boolean;
  /** An external tracker lists these too, since Harness may have closed the item while its work is still unmerged. */
  isClosed?: boolean;
}

/** A number on GitHub, and a text elsewhere. */
export type CommentId = number | string;

/**
 * The comments on one issue. Harness posts progress, questions, reports and journal records here, and reads replies.
 */
export interface Discussion {
  /** The issue's `author`, who is mentioned when the run has a question. */
  reporter(): Promise<string | null>;
  /** Every comment, including Harness's own, oldest first. */
  comments(): Promise<Comment[]>;
  /**
   * Posts the comment, or edits Harness's comment of the same name, and returns its id. One comment of that name must
   * remain even if the call is repeated after a crash, or two jobs make it at once. Never edit an untrusted person's
   * comment that claims the name. Shorten a text that is too long for the tracker.
   */
  put(comment: NamedComment): Promise<CommentId>;
  /** Does nothing if the comment is already gone. */
  remove(commentId: CommentId): Promise<void>;
}

export interface NamedComment {
  /** Harness's own key for the comment, such as `progress`. An issue has at most one comment of each name. */
  name: string;
  markdown: string;
  /** The id that an earlier `put` returned, which saves a search. The comment may have been deleted since. */
  knownId?: number | null;
}

export interface Comment {
  id: CommentId;
  url: string;
  /** Null for a deleted account. */
  author: string | null;
  /**
   * An app wrote it, not a person, as when a workflow job posts with its token. Journal records in such a comment are
   * believed without a call of `isTrusted`, so a stranger must not be able to post one.
   */
  byApp: boolean;
  /** Set where a comment comes with its author's standing. Its `author` is then only a name to show. */
  trusted?: boolean;
  /**
   * Markdown. A comment made by `put` must read back as the line `<!-- harness:NAME -->` followed by its `markdown`,
   * up to a change of markup, however the tracker stores it: that is how Harness recognises its own comments.
   */
  body: string;
  createdAt: Date;
  /** The time of the last edit, or else `createdAt`. */
  updatedAt: Date;
}

export const markerOf = (name: string) => `<!-- harness:${name} -->`;

/** The comments of trusted people, and of the `known` ones. Only the latest `mostAuthors` others are asked about. */
export async function trustedAmong(
  tracker: Pick<Tracker, "isTrusted">,
  comments: Comment[],
  mostAuthors: number,
  known: (string | null)[] = [],
): Promise<Comment[]> {
  const logins = new Set(known);
  const unknown = comments.flatMap(
    ({ author, trusted }) => (trusted === undefined && !logins.has(author) && author) || [],
  );
  for (const login of [...new Set(unknown.reverse())].slice(0, mostAuthors))
    if (await tracker.isTrusted(login)) logins.add(login);
  return comments.filter(({ author, trusted }) => author !== null && (trusted ?? logins.has(author)));
}

/** Ignores case, as GitHub does in the names of labels. */
export function hasLabel(labels: readonly string[], name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}
