import type { Entry } from "../entry.js";

export interface Copy extends Entry {
  /** Someone has changed the words that people read beside the entry. */
  isReworded?: boolean;
}

/**
 * A place that holds one issue's journal, index and snapshot. Every call is safe to repeat, also after a crash or a
 * lost reply. `test/features/memory/backends.test.ts` holds each backend to these rules.
 */
export interface Backend {
  /** Every copy that claims one of these keys, and can be decoded. Anyone may have written it. */
  read(keys: string[]): Promise<Copy[]>;
  /** Replaces what has the same key. An entry that is too large is skipped, so the caller reads them all back. */
  put(entries: Entry[]): Promise<void>;
  /** Blanks what it cannot delete. */
  remove(keys: string[]): Promise<void>;
}
