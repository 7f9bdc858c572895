import { Failure } from "../../base/failure.js";
import type { TrackerSettings } from "../tracker.js";

export interface Wiki {
  /** Proves that the server takes the token and has the tools that Harness needs, and says what it found. */
  check(): Promise<string>;
  /** `text` is Markdown. Throws a Failure when the page cannot be read. */
  page(id: string): Promise<{ title: string; text: string }>;
}

export const connectWiki: (settings: NonNullable<TrackerSettings["iwiki"]>, token: string) => Wiki = () => {
  throw new Failure("config", "This build cannot reach iWiki yet.");
};
