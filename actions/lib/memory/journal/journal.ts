import type { JournalRecord } from "../record.js";

/** The records of one issue's runs, in one backend. Each call can be repeated. */
export interface Journal {
  /** In no order. What is not a valid record of this issue is left out. */
  read(): Promise<JournalRecord[]>;
  /** Replaces a record that has the same key. It leaves out one that is too large for the backend. */
  put(records: JournalRecord[]): Promise<void>;
  remove(records: JournalRecord[]): Promise<void>;
}
