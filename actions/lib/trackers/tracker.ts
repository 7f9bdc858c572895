import type { Config } from "../config/schema.js";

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

export interface Comment {
  id: number;
  url: string;
  /** Null for a deleted account. */
  author: string | null;
  /** An app wrote it, as a job's token does. */
  byApp: boolean;
  body: string;
  createdAt: Date;
  updatedAt: Date;
}

export interface NamedComment {
  /** Harness's own word for the comment, such as `progress`. An issue has one comment of each name. */
  name: string;
  markdown: string;
  /** Its id from an earlier call, which spares a search. */
  knownId?: number | null;
}

/** The comments on one issue. */
export interface Discussion {
  /** Who opened the issue. */
  reporter(): Promise<string | null>;
  /** Oldest first. */
  comments(): Promise<Comment[]>;
  /** Makes the comment, or edits the one that has its name, and returns its id. A repeat makes no second one. */
  put(comment: NamedComment): Promise<number>;
  remove(commentId: number): Promise<void>;
}

export type TrackerSettings = Config["tracker"];

/** Where issues come from, and where their progress goes. An issue is known by its run's id. */
export interface Tracker {
  /** The issue that a person named. Throws when there is none, or when no run may start on it. */
  named(target: string, settings: TrackerSettings): Promise<Issue>;
  /** A run's issue as it now reads; null when the tracker does not keep it. Throws as `named` does. */
  current(id: string, settings: TrackerSettings): Promise<Issue | null>;
  /** The issues that ask for a run, oldest first, and a message for each that could not be read. */
  ready(settings: TrackerSettings): Promise<{ issues: Issue[]; problems: string[] }>;
  /** When a trusted person asked for a run on this very text; null when none has. */
  vouchedAt(issue: Issue, settings: TrackerSettings): Promise<Date | null>;
  /** Why the issue no longer asks for its run; null while it does. */
  whyWithdrawn(id: string, settings: TrackerSettings, options?: { needsLabel: boolean }): Promise<string | null>;
  /** Whether this person may start and steer runs. */
  isTrusted(login: string): Promise<boolean>;
  /** Null where issues have no comments. */
  discussion(id: string): Discussion | null;
}

/** GitHub ignores case in the names of labels. */
export function hasLabel(labels: readonly string[], name: string): boolean {
  return labels.some((label) => label.toLowerCase() === name.toLowerCase());
}
