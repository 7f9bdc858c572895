import type { Failure } from "../../base/failure.js";
import type { TrackerSettings } from "../../config/trackers.js";
import type { ExternalName } from "../../run/names.js";
import type { DownloadLimits } from "../download.js";
import type { Blocker, Comment, Issue } from "../tracker.js";

export type ServiceSettings<Name extends ExternalName = ExternalName> = NonNullable<TrackerSettings[Name]>;

/** What a page's address says about its item, without any request. */
export interface ItemAddress {
  /** The run's id, less the tracker's prefix. */
  key: string;
  /** Set where two kinds of item can have the same key, as TAPD's stories and bugs can. */
  kind?: string;
}

/** A story, bug or issue. `url` is the same however the item was found, and never on a host that a stranger chose. */
export interface Item extends Pick<Issue, "title" | "body" | "state" | "labels" | "priority" | "author" | "formerIds"> {
  url: string;
  /** It has one of the configured labels or statuses. */
  isReady: boolean;
}

/** What a tracker says of one of the places in `watch`. */
export interface PlaceFacts {
  /** Null when the API does not tell. */
  exists: boolean | null;
  /** Whatever the config may call a status there. */
  statuses: string[];
  /** False when the API did not give them all, so that another name may be right too. */
  isComplete: boolean;
}

/** A tracker may strip what a reader cannot see, so a comment's name is its visible last line. */
export const NAME_LINE = /(?:^|\n)`?harness:([\w./-]+)`?\s*$/;

export interface ItemComment extends Omit<Comment, "id" | "byApp"> {
  id: string;
  trusted: boolean;
  /** The token's own account wrote it. Where authors are not proved, that may be so of any comment. */
  mayBeOurs: boolean;
}

/**
 * The calls of one external tracker, on which `tracker.ts` builds the `Tracker`. A `url` is any address of an item.
 * All text is Markdown, in which foreign text stays text. Errors are `Failure`s, as `Tracker` describes.
 */
export interface Service {
  /** Says whose token it is, which proves that the API can be reached and takes the token. */
  account(): Promise<string>;
  /** Null when there is no such item. Throws a `config` Failure for an address on another site or organisation. */
  item(url: string): Promise<Item | null>;
  /** The ready items of one of the places in `watch`, oldest first. `leftOut` is told what could not be read. */
  readyIn(place: string, leftOut?: (problem: string) => void): Promise<Item[]>;
  /** For `harness doctor`. A call that is refused leaves a fact unknown. */
  place(name: string): Promise<PlaceFacts>;
  /** As `Tracker.vouchedAt`. For an item that is not ready: a fixed time if a trusted person wrote its text. */
  vouchedAt(url: string, noHistory?: (refusal: Failure) => void): Promise<Date | null>;
  /** The items that block this one, closed or not. */
  blockers(url: string): Promise<Blocker[]>;
  /** The item's attached images, whether or not its text shows them. */
  attachments(url: string): Promise<{ name: string; address: string }[]>;
  /** Null, with no request, for an address that is not one of this tracker's images. */
  image(address: string, limits: DownloadLimits): Promise<Buffer | null>;
  /** Moves the item to the status of this name, unless it is there. A `config` Failure lists the possible ones. */
  setStatus(url: string, status: string): Promise<void>;

  /** The most Markdown that one comment takes. */
  longestComment: number;
  /** Oldest first. A comment that `removeComment` could only blank is left out. */
  comments(url: string): Promise<ItemComment[]>;
  /**
   * Returns the new comment's id. It is sent once, since a request whose reply is lost may have worked. A tracker that
   * takes an id from its caller makes one from `name`, so that a repeat finds the comment even while the list lags.
   */
  addComment(url: string, markdown: string, name?: string): Promise<string>;
  editComment(url: string, id: string, markdown: string): Promise<void>;
  /** Does nothing if the comment is already gone. */
  removeComment(url: string, id: string): Promise<void>;
  /** `removeComment` can only blank a comment, which people then still see. */
  cannotDelete?: boolean;

  /** Where the memory's index can be kept in the item's text, beside what people wrote. It is no part of `Item.body`. */
  index?: {
    /** Null when there is none. It is what was written, up to a change of markup. */
    read(url: string): Promise<string | null>;
    /** Replaces only the index, and returns it as it then reads. Null removes it. */
    write(url: string, markdown: string | null): Promise<string | null>;
  };
}

/** `token` is the value of the variable that `token_env` names. */
export type OpenService<Name extends ExternalName> = (settings: ServiceSettings<Name>, token: string) => Service;
