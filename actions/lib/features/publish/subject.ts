import type { STYLES } from "../../config/value-types.js";
import { isTestPath } from "../../evidence/test-paths.js";
import { tagsIn } from "../../run/analysis.js";
import type { Run } from "../../run/schema.js";

export type Style = (typeof STYLES)[number];

/** How a repository writes the subjects of its commits. */
export interface Convention {
  style: Style;
  /** A pattern from the config, which overrides the style. */
  pattern: string | null;
  /** The case of the first letter after the prefix. `strict` is for a linter that refuses even a name's capital. */
  letterCase: "kept" | "upper" | "lower" | "strict";
  /** The types that are allowed; empty for any. */
  types: string[];
  /** The scopes or areas that are in use, the most used first. */
  scopes: string[];
  needsScope: boolean;
  /** Only the scopes in `scopes` are allowed. */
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

/** Each style's prefix. A subject has the style of the first pattern that matches it. */
export const PREFIXES: Record<Exclude<Style, "plain">, RegExp> = {
  conventional: new RegExp(String.raw`^(?<type>${TYPES})(?:\((?<scope>[^()]+)\))?(?<breaks>!)?: +`),
  gitmoji: /^(?:(?<shortcode>:[a-z\d_+-]+:)|\p{Extended_Pictographic}\uFE0F?) */u,
  area: new RegExp(String.raw`^${AREA}(?:, ?[\w./-]+)*: +`),
  bracket: new RegExp(String.raw`^\[${AREA}\](?:\[[^\]]*\])* +`),
};

export type ChangeType = "feat" | "fix" | "docs" | "test" | "chore";

/** The content of a subject, before a convention formats it. */
export interface SubjectContent {
  title: string;
  type: ChangeType;
  /** The files that the commit changes. */
  paths: string[];
  /** Such as `#7` or `ENG-7`. */
  issue: string | null;
}

const EMOJI: Record<ChangeType, [emoji: string, shortcode: string]> = {
  feat: ["✨", ":sparkles:"],
  fix: ["🐛", ":bug:"],
  docs: ["📝", ":memo:"],
  test: ["✅", ":white_check_mark:"],
  chore: ["🔧", ":wrench:"],
};
/** Other names for each type, for repositories that do not allow the usual name. */
const OTHER_NAMES: Record<ChangeType, string[]> = {
  feat: ["feature", "add", "new"],
  fix: ["bugfix", "bug"],
  docs: ["doc", "documentation"],
  test: ["tests"],
  chore: ["build", "misc"],
};

const DOCUMENT = /(^|\/)docs?\/|\.(md|mdx|rst|adoc)$/i;
const BUG_WORDS = /\b(fix\w*|bugs?|crash\w*|errors?|fail\w*|broken|wrong\w*|regression)\b/i;
const KIND = String.raw`(?:bug(?: report)?|fix|feat(?:ure)?(?: request)?|enhance(?:ment)?|new|dev|docs?|skill-opt)`;
/** What issue forms and Harness's own tags put before a title. */
const KIND_TAGS = new RegExp(String.raw`^(?:\[${KIND}(?:[/,] ?${KIND})*\]:? *|${KIND}: +)+(?=.)`, "i");
/** Folder names that are too generic to be a scope. */
const GENERIC_FOLDER = /^(src|lib|libs|pkg|packages|internal|apps?|crates|modules|source|main|java)$/;

export function changeTypeOf({ title, analysis }: Pick<Run, "title" | "analysis">, paths: string[]): ChangeType {
  if (paths.length > 0 && paths.every((path) => DOCUMENT.test(path))) return "docs";
  if (paths.length > 0 && paths.every(isTestPath)) return "test";
  const subtype = tagsIn(title).subtype ?? analysis?.subtype;
  return (subtype === undefined ? BUG_WORDS.test(title) : subtype === "FIX") ? "fix" : "feat";
}

/** The known scope that matches the most changed files. If none does and a scope is needed, their folder's name. */
function scopeOf(paths: string[], { scopes, hasFixedScopes }: Convention, isNeeded: boolean): string {
  const source = paths.filter((path) => !isTestPath(path) && !DOCUMENT.test(path));
  const places = (source.length > 0 ? source : paths).map((path) => path.replace(/(?<=[^/])\.[^./]*$/, ""));
  const matchCount = (scope: string) =>
    places.filter((place) => `/${place}/`.toLowerCase().includes(`/${scope.toLowerCase()}/`)).length;
  const best = (candidates: string[]) =>
    candidates
      .filter(matchCount)
      .sort((a, b) => matchCount(b) - matchCount(a) || b.split("/").length - a.split("/").length)[0];
  const known = best(scopes);
  if (known !== undefined || !isNeeded) return known ?? "";
  const folders = places.flatMap((place) => place.split("/").find((part) => !GENERIC_FOLDER.test(part)) ?? []);
  const folder = best([...new Set(folders)].filter((name) => /^[\w.-]{1,20}$/.test(name)))?.toLowerCase();
  return (hasFixedScopes ? scopes[0] : folder) ?? "all";
}

function inCase(words: string, letterCase: Convention["letterCase"]): string {
  if (letterCase === "kept") return words;
  // Only an ordinary word changes: not `API`, `GitHub` or `parse_url`.
  const [first = ""] = /^\p{L}\p{Ll}*(?=[ ,:'-]|$)/u.exec(words) ?? [];
  if (first === "") return letterCase === "strict" ? words.replace(/^\p{Lu}[^\s`]*/u, "`$&`") : words;
  return (letterCase === "upper" ? first.charAt(0).toUpperCase() : first.charAt(0).toLowerCase()) + words.slice(1);
}

/** Shortens a line, between words if possible. */
export function truncate(line: string, maxLength: number): string {
  if (line.length <= maxLength) return line;
  const start = line.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$/, "");
  const gap = line.lastIndexOf(" ", start.length);
  return `${gap > maxLength / 2 ? start.slice(0, gap) : start}…`;
}

function patternOf({ style, shortcodes }: Convention, type: ChangeType, breaks = ""): string {
  return {
    plain: "{title}",
    conventional: `{type}({scope})${breaks}: {title}`,
    gitmoji: `${EMOJI[type][shortcodes ? 1 : 0]} {title}`,
    area: "{scope}: {title}",
    bracket: "[{scope}] {title}",
  }[style];
}

/** Formats a commit's subject or a pull request's title. A type or scope in the title's own prefix is preferred. */
export function subjectLine({ title, type, paths, issue }: SubjectContent, convention: Convention): string {
  const { style, types, scopes, letterCase, maxSubject } = convention;
  if (style === "plain" && convention.pattern === null) return truncate(inCase(title, letterCase), maxSubject);

  const untagged = title.replace(KIND_TAGS, "");
  const prefix = PREFIXES.conventional.exec(title);
  const own = prefix ?? (style === "plain" ? null : PREFIXES[style].exec(untagged));
  const words = (own?.input.slice(own[0].length) || untagged).replace(/(?<=[^.])\.$/, "");
  const prefixParts = own?.groups ?? {};

  const pattern = convention.pattern ?? patternOf(convention, type, prefixParts.breaks);
  const isAllowed = (name?: string) => name !== undefined && (types.length === 0 || types.includes(name));
  const isScopeAllowed =
    prefixParts.scope !== undefined && (!convention.hasFixedScopes || scopes.includes(prefixParts.scope));
  const values: Record<string, string | undefined> = {
    type: [prefixParts.type, type, ...OTHER_NAMES[type], "chore"].find(isAllowed) ?? types[0],
    scope: isScopeAllowed
      ? prefixParts.scope
      : scopeOf(paths, convention, convention.needsScope || !pattern.includes("({scope})")),
    issue: issue ?? "",
  };
  const [before = "", ...after] = pattern
    .replace(/\{(type|scope|issue)\}/g, (_, name: string) => values[name] ?? "")
    .replace(/\(\)|\[\]/g, "")
    .split("{title}");
  const rest = after.join("");
  // "fix: fix the header" says it twice.
  const told = /^fix\b/.test(before) ? words.replace(/^fix(es)? (?=\S)/i, "") : words;
  const maxTitleLength = Math.max(10, maxSubject - before.length - rest.length);
  return `${before}${truncate(inCase(told, letterCase), maxTitleLength)}${rest}`
    .replace(/^[\s:]+(?=\w)(?<= )/, "")
    .trim();
}
