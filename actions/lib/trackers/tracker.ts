import type { Config } from "../config/schema.js";

/** The whole `tracker` section of the config. Each tracker reads its own keys from it. */
export type TrackerSettings = Config["tracker"];

/**
 * Where issues come from, and where their progress is posted. Code and pull requests are not a tracker's concern.
 * `local/tracker.ts` is the smallest implementation and `github/tracker.ts` a complete one. Add a row for a new tracker
 * to `test/trackers/tracker.test.ts`, which tests the rules below.
 *
 * - An `id` parameter is an `Issue.id` that this tracker gave out, perhaps to another process and days ago.
 * - Keep nothing between calls. Issues and permissions change while a run works, and callers ask in order to find out.
 * - Throw a `Failure` that names the remedy: `network` for an outage or a rate limit, after which a run is retried;
 *   `setting` for refused credentials and `config` for an unusable issue, after which it waits for a person. Never
 *   answer "missing" or "withdrawn" because a request failed, since that can cancel a run.
 */
export interface Tracker {
  /**
   * Reads the issue that a person named on the command line or in a dispatch. `target` is what they typed, such as `7`,
   * `#7`, `GH-7` or a file's path. Naming an issue is a request for a run, so it needs no label. Throws a `config`
   * Failure when there is no such issue, or when it is in a state in which no run may start, such as closed.
   */
  named(target: string, settings: TrackerSettings): Promise<Issue>;

  /**
   * Reads the issue of an existing run again, so that the caller can see whether it was edited. Throws as `named` does.
   * A tracker that cannot find every issue by its id returns null instead, and the run goes on with its stored text:
   * a local run may have come from a sentence. `file` is the `Issue.file` that the run was started with.
   */
  current(id: string, settings: TrackerSettings, file?: string): Promise<Issue | null>;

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
   */
  vouchedAt(issue: Issue, settings: TrackerSettings): Promise<Date | null>;

  /**
   * Null while the issue's run should go on. Otherwise a sentence for the user, such as "The label was removed.", with
   * which the run is cancelled. A deleted issue, or one in a state in which no run may start, is withdrawn; this does
   * not throw for them. A missing label counts only with `needsLabel`, because a run that was started by name never had
   * one. A tracker that cannot tell, as for local files, always returns null.
   */
  whyWithdrawn(id: string, settings: TrackerSettings, options?: { needsLabel: boolean }): Promise<string | null>;

  /**
   * Whether this person may start and steer runs, and have their comments shown to the agents. On GitHub that takes
   * write access. `login` is spelled as in `Issue.author` and `Comment.author`. An unknown account is not trusted.
   */
  isTrusted(login: string): Promise<boolean>;

  /**
   * The issue's comments, or null if the tracker has none, in which case nothing is posted. It makes no request itself.
   */
  discussion(id: string): Discussion | null;
}

export interface Issue {
  /**
   * Also the id of the issue's run, such as `GH-7` or `local-fix-login`. It names the run's files and branches, so it
   * must never change, must hold no `/`, and needs a prefix that no other tracker uses. `run/names.ts` makes and
   * recognises ids.
   */
  id: string;
  /**
   * The issue's number on GitHub, which the pull request closes. Null for an issue from anywhere else. Sweeps and
   * dispatches treat a run whose `issue_number` is null as local, so a new remote tracker must extend them.
   */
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
  /** Null for a deleted account, or where issues have no author. */
  author: string | null;
}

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
  put(comment: NamedComment): Promise<number>;
  /** Does nothing if the comment is already gone. */
  remove(commentId: number): Promise<void>;
}

export interface NamedComment {
  /** Harness's own key for the comment, such as `progress`. An issue has at most one comment of each name. */
  name: string;
  markdown: string;
  /** The id that an earlier `put` returned, which saves a search. The comment may have been deleted since. */
  knownId?: number | null;
}

export interface Comment {
  id: number;
  url: string;
  /** Null for a deleted account. */
  author: string | null;
  /**
   * An app wrote it, not a person, as when a workflow job posts with its token. Journal records in such a comment are
   * believed without a call of `isTrusted`, so a stranger must not be able to post one.
   */
  byApp: boolean;
  /**
   * Markdown. A comment made by `put` must read back as the line `<!-- harness:NAME -->` followed by its `markdown`,
   * however the tracker stores it: that is how Harness recognises its own comments.
   */
  body: string;
  createdAt: Date;
  /** The time of the last edit, or else `createdAt`. */
  updatedAt: Date;
}

/** Ignores case, as GitHub does in the names of labels. */
export function hasLabel(labels: readonly string[], name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}
