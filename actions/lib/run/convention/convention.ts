import type { STYLES } from "../../config/sections.js";

export type Style = (typeof STYLES)[number];

/** How a repository writes the subjects of its commits. */
export interface Convention {
  style: Style;
  /** A pattern from the config, which takes the style's place. */
  pattern: string | null;
  /** Of the first letter after the prefix. `strict` is for a linter, which refuses even a name's capital. */
  letterCase: "kept" | "upper" | "lower" | "strict";
  /** The types that are allowed; empty for any. */
  types: string[];
  /** The scopes or areas that are in use, the most used first. */
  scopes: string[];
  needsScope: boolean;
  /** No scope but those above is allowed. */
  hasFixedScopes: boolean;
  /** Emoji are written as `:bug:`. */
  shortcodes: boolean;
  maxSubject: number;
  maxBodyLine: number;
}

export const PLAIN: Convention = {
  style: "plain",
  pattern: null,
  letterCase: "kept",
  types: [],
  scopes: [],
  needsScope: false,
  hasFixedScopes: false,
  shortcodes: false,
  maxSubject: 256,
  maxBodyLine: Infinity,
};

const TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert";
const TICKET = String.raw`[A-Z][A-Z\d]*-\d+[\]:]`;
const AREA = String.raw`(?!${TICKET})(?<scope>[a-zA-Z][\w./-]*)`;

/** What each style puts before the words. The first that fits a subject is its style. */
export const PREFIXES: Record<Exclude<Style, "plain">, RegExp> = {
  conventional: new RegExp(String.raw`^(?<type>${TYPES})(?:\((?<scope>[^()]+)\))?(?<breaks>!)?: +`),
  gitmoji: /^(?:(?<shortcode>:[a-z\d_+-]+:)|\p{Extended_Pictographic}\uFE0F?) */u,
  area: new RegExp(String.raw`^${AREA}(?:, ?[\w./-]+)*: +`),
  bracket: new RegExp(String.raw`^\[${AREA}\](?:\[[^\]]*\])* +`),
};
