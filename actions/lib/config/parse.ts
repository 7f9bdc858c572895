import { z } from "zod";
import { pathMatcher } from "../git/path-patterns.js";
import { ROLES } from "../run/protocol.js";
import { asWritten, daemonNotices, translateDaemonKeys, type Remark, type Translation } from "./daemon.js";
import { configFailure, readDocument, type ConfigDocument } from "./document.js";
import { adviceOnUnknown, isCommandKey, nameOf, nearest, schemaAt, unwrapped, type Path } from "./keys.js";
import { configSchema, type Config } from "./schema.js";
import { valueAt } from "./tree.js";

export const CONFIG_PATH = ".github/harness.yml";

const MODEL_SECTIONS = [
  ...ROLES.flatMap((role) => [
    ["agents", role],
    ["agents", role, "fallback"],
  ]),
  ["agents", "executor", "escalate"],
];

/** `bytes` is null for a repository with no config file. */
export function parseConfig(bytes: Uint8Array | null, fileName: string): { config: Config; notices: string[] } {
  if (bytes === null) return { config: configSchema.parse({}), notices: [] };

  const document = readDocument(bytes, fileName);
  const translation = translateDaemonKeys(document);
  const { config } = checkConfig(document, translation, fileName);
  const notices = [...daemonNotices(translation), ...noEffectNotices(config), ...unprotectedConfig(config)];
  return { config, notices: notices.map(({ path, text }) => `${fileName}:${document.lineOf(path)}: ${text}`) };
}

/** Validates a config, and throws with every problem found. `input` is what the file sets, without the defaults. */
export function checkConfig(document: ConfigDocument, translation: Translation, fileName: string) {
  const input = normalise(translation.values ?? {}, translation.spellings, []);
  const result = configSchema.safeParse(input, { reportInput: true });
  const remarks = [...(result.error?.issues.flatMap(explain) ?? []), ...conflicts(input)];
  const problems = [...translation.problems, ...remarks.map((remark) => asWritten(remark, translation.renamed))];
  const located = [...document.problems, ...problems.map(({ path, text }) => ({ line: document.lineOf(path), text }))];
  if (!result.success || located.length > 0) throw configFailure(fileName, located);
  return { config: result.data, input };
}

function unprotectedConfig({ protected_paths }: Config): Remark[] {
  if (pathMatcher(protected_paths)(CONFIG_PATH)) return [];
  const text =
    "protected_paths replaces the default, so a change may now edit this config. Add .github/ to forbid that.";
  return [{ path: ["protected_paths"], text }];
}

/** A key left empty takes its default, and a key that wants text gets it as typed: `base_branch: 1.10`. */
function normalise(value: unknown, spelling: unknown, path: Path): unknown {
  const schema = unwrapped(schemaAt(path));
  const key = path.at(-1);
  if (schema === undefined || key === "extra_body") return value;
  if (value === null || typeof value !== "object") {
    // Whoever writes `command: false` wants no command, not the program that always fails.
    const wantsText = schema instanceof z.ZodString && !(isCommandKey(path) && value === false);
    return wantsText && value !== null ? spelling : value;
  }
  const child = (item: unknown, step: PropertyKey) => normalise(item, valueAt(spelling, [step]), [...path, step]);
  if (Array.isArray(value)) return value.map(child);
  // A tracker's heading turns it on, even with nothing under it.
  const isKeptEmpty = (name: string) => !schemaAt([...path, name]) || (key === "tracker" && name !== "local_dir");
  const entries = Object.entries(value).filter(([name, item]) => item !== null || isKeptEmpty(name));
  return Object.fromEntries(entries.map(([name, item]) => [name, child(item, name)]));
}

/**
 * Settings that contradict each other. They are read from the raw input key by key, so that they are reported even when
 * the rest of the config does not parse.
 */
function conflicts(input: unknown): Remark[] {
  const setting = (path: Path) => {
    const value = Number(schemaAt(path)?.safeParse(valueAt(input, path)).data);
    const isSet = valueAt(input, path) !== undefined;
    return { path, value, isSet, text: `${nameOf(path)} (${value}${isSet ? "" : " by default"})` };
  };
  const min = setting(["agents", "reviewer", "min_iterations"]);
  const max = setting(["agents", "reviewer", "max_iterations"]);
  const remarks = [];
  if (min.value > max.value) {
    const text = `${min.text} is more than ${max.text}. Lower the first or raise the second.`;
    remarks.push({ path: min.isSet ? min.path : max.path, text });
  }
  for (const section of MODEL_SECTIONS) {
    const reply = setting([...section, "max_tokens"]);
    const context = setting([...section, "context_tokens"]);
    if (reply.value >= context.value) {
      const text = `${reply.text} leaves no room for a prompt in ${context.text}. Lower it.`;
      remarks.push({ path: reply.path, text });
    }
  }
  if (valueAt(input, ["memory", "journal"]) === "iwiki" && !valueAt(input, ["memory", "wiki_parent"])) {
    const text = "memory.journal is iwiki, so memory.wiki_parent must give the address of a page or a space. Add it.";
    remarks.push({ path: ["memory", "journal"], text });
  }
  if (valueAt(input, ["memory", "journal"]) === "iwiki" && valueAt(input, ["tracker", "iwiki"]) === undefined)
    remarks.push({
      path: ["memory", "journal"],
      text: "memory.journal is iwiki, but tracker.iwiki is missing. Add it.",
    });
  return remarks;
}

/** The daemon's keys that the config sets and Harness accepts but ignores, each with the reason. */
export function ignoredKeys({ server, agents: { executor } }: Config): [Path, string][] {
  const ignored: [Path, string][] = [];
  if (server.db_path !== undefined) ignored.push([["server", "db_path"], "state lives on the harness-state branch."]);
  if (executor.command === undefined && executor.extra_args.length > 0) {
    const reason = "the executor is built in, and runs no command to pass them to.";
    ignored.push([["agents", "executor", "extra_args"], reason]);
  }
  return ignored;
}

function noEffectNotices(config: Config): Remark[] {
  return ignoredKeys(config).map(([path, why]) => ({ path, text: `${nameOf(path)} has no effect: ${why}` }));
}

const TYPE_REQUIREMENTS: Record<string, string> = {
  string: "must be text. Put it in quotes",
  number: "must be a number, written in digits with no quotes or unit",
  int: "must be a whole number",
  boolean: "must be true or false, with no quotes",
  array: "must be a list, such as [a, b]",
  object: "must hold `key: value` lines, indented under it",
  record: "must hold `name: value` lines, indented under it",
};

/** A schema issue in the user's terms. No value is quoted, since one may be a key pasted in the wrong place. */
function explain(issue: z.core.$ZodIssue): Remark[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const path = [...issue.path, key];
      return { path, text: `${nameOf(path)} is not a known key. ${adviceOnUnknown(issue.path, key)}` };
    });
  }
  if (issue.path.length === 0) return [{ path: [], text: "The file must hold `key: value` lines, such as `ci:`." }];
  return [{ path: issue.path, text: `${nameOf(issue.path)} ${requirement(issue)}.` }];
}

function requirement(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined) return "is missing. Add it";
      if (isCommandKey(issue.path)) return 'must be one command, as text. Write "" for none';
      if (issue.expected === "array" && unwrapped(schemaAt([...issue.path, 0])) instanceof z.ZodObject) {
        return "must be a list of entries, each starting with a line such as `- name: web`";
      }
      return TYPE_REQUIREMENTS[issue.expected] ?? `must be of type ${issue.expected}`;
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
