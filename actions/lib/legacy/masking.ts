// The daemons kept their files private, and so may have kept credentials in them. A state branch may be public.
import { isMap } from "../config/tree.js";

const MASK = "***";
const SECRET_WORD = "(?:token|secret|passw(?:or)?d|credentials?|authorization|(?:api|access|private|secret)[_-]?key)";
const SECRET_NAME = new RegExp(`${SECRET_WORD}$`, "i");

/** What follows the first group is masked. */
const SHAPES = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|ATATT|AIza|npm_)[\w=-]{20,}/g,
  /()\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /()\b[\da-f]{32}\.[A-Za-z\d]{16}\b/g,
  /()\beyJ[\w-]{8,2000}\.eyJ[\w-]+\.[\w-]+/g,
  /(:\/\/)[^\s/]{1,500}(?=@)/g,
  /(\b(?:Bearer|Authorization: *(?:Basic|token)) +)[\w.~+/=-]{12,}/gi,
  new RegExp(`(${SECRET_WORD}(?:=["']?|["']?: ?["']))[^\\s"'&]+`, "gi"),
  // In prose a colon is common, so only a long word with a digit counts.
  new RegExp(`(${SECRET_WORD}: )(?=[\\w.+/=-]{0,200}\\d)[\\w.+/=-]{12,}`, "gi"),
];

/** JSON data without what looks like a credential, by its shape or by the `name` that it is stored under. */
export function masked(value: unknown, name = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => masked(item, name));
  if (isMap(value)) {
    const entries = Object.entries(value);
    // A setting may be a row of its own: { key: "github_token", value: "…" }.
    const isSecret = [name, value.key, value.name].some((word) => typeof word === "string" && SECRET_NAME.test(word));
    const nameOf = (key: string) => (isSecret && key !== "key" && key !== "name" ? "secret" : key);
    return Object.fromEntries(entries.map(([key, item]) => [key, masked(item, nameOf(key))]));
  }
  if (SECRET_NAME.test(name) && (typeof value === "number" || (typeof value === "string" && value !== ""))) return MASK;
  return typeof value === "string" ? SHAPES.reduce((text, shape) => text.replace(shape, `$1${MASK}`), value) : value;
}

/** The strings that `masked` hides whole, so that they can be hidden wherever else they turn up. */
export function credentialsIn(value: unknown, name: string, hidden = masked(value, name)): string[] {
  if (typeof value === "string") return hidden === MASK ? [value] : [];
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => credentialsIn(item, key, Reflect.get(Object(hidden) as object, key)));
}
