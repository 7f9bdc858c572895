import { z } from "zod";
import { adviceOnUnknown, bare, isCommandKey, nameOf, nearest, schemaAt, type Path } from "./keys.js";

const KINDS: Record<string, string> = {
  string: "must be text. Put it in quotes",
  number: "must be a number, written in digits with no quotes or unit",
  int: "must be a whole number",
  boolean: "must be true or false, with no quotes",
  array: "must be a list, such as [a, b]",
  object: "must hold `key: value` lines, indented under it",
  record: "must hold `name: value` lines, indented under it",
};

/** A schema issue in the user's terms. No value is quoted, since one may be a key pasted in the wrong place. */
export function explain(issue: z.core.$ZodIssue): { path: Path; text: string }[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const path = [...issue.path, key];
      return { path, text: `${nameOf(path)} is not a known key. ${adviceOnUnknown(issue.path, key)}` };
    });
  }
  if (issue.path.length === 0) return [{ path: [], text: "The file must hold `key: value` lines, such as `ci:`." }];
  return [{ path: issue.path, text: `${nameOf(issue.path)} ${demand(issue)}.` }];
}

function demand(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined) return "is missing. Add it";
      if (isCommandKey(issue.path)) return 'must be one command, as text. Write "" for none';
      if (issue.expected === "array" && bare(schemaAt([...issue.path, 0])) instanceof z.ZodObject) {
        return "must be a list of entries, each starting with a line such as `- name: web`";
      }
      return KINDS[issue.expected] ?? `must be of type ${issue.expected}`;
    case "invalid_value": {
      const choices = issue.values.map(String);
      const guess = nearest(String(issue.input), choices);
      return `must be one of ${choices.join(", ")}${guess ? `. The nearest is ${guess}` : ""}`;
    }
    case "too_small":
      if (issue.origin !== "number") return "must not be empty. Fill it in or remove it";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    case "invalid_key":
      return issue.issues.map(({ message }) => message).join(", and ");
    case "invalid_union":
      return "must be a value that JSON can hold";
    default:
      return issue.message;
  }
}
