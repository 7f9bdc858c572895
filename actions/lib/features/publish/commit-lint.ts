import { parseDocument } from "yaml";
import type { Convention } from "./subject.js";

const COMMITLINT = /^(\.config\/commitlintrc|\.commitlintrc|commitlint\.config)(\.(json|ya?ml|[cm]?[jt]s))?$/;
/** Other tools that require Conventional Commits: a file's path, and text in it that shows the tool is in use. */
const OTHER_TOOLS: [path: RegExp, sign: RegExp][] = [
  [/^(\.?cz\.(toml|json|yaml)|\.czrc|pyproject\.toml)$/, /cz[_-]conventional/],
  [/^\.gitlint$/, /conventional-commits|\bCT1\b/],
  [/^\.pre-commit-config\.yaml$/, /conventional-pre-commit|commitizen/],
  [/^(cog\.toml|release-please-config\.json|\.github\/semantic\.yml)$/, /^/],
  [/^\.github\/workflows\/[^/]+\.ya?ml$/, /action-semantic-pull-request|commitlint-github-action/],
];
const ANGULAR_TYPES = ["build", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];
const LONGEST_RULE = 8000;
const SHORTEST_LIMIT = 30;

export function maySetCommitRules(path: string): boolean {
  return path === "package.json" || COMMITLINT.test(path) || OTHER_TOOLS.some(([pattern]) => pattern.test(path));
}

/** Parses YAML or JSON. Undefined when the text is invalid. */
function parseData(text: string): unknown {
  try {
    const document = parseDocument(text, { logLevel: "silent" });
    return document.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    return undefined;
  }
}

/** Finds a rule without running the config. A literal rule parses as a YAML list; a computed rule is missed. */
function ruleIn(script: string, name: string): { isOn: boolean; when: unknown; value: unknown } | null {
  const start = new RegExp(String.raw`["']${name}["']\s*:\s*(?=\[)`).exec(script);
  const rest = start ? script.slice(start.index + start[0].length).slice(0, LONGEST_RULE) : "";
  const rule = parseData((/^\[(?:[^[\]]|\[[^[\]]*\])*\]/.exec(rest)?.[0] ?? "").replace(/\s+/g, " "));
  if (!Array.isArray(rule)) return null;
  const [level, when, value] = rule as unknown[];
  return { isOn: level !== 0 && !String(level).endsWith("Disabled"), when, value };
}

function commitlintRules(script: string): Partial<Convention> {
  const always = (name: string) => {
    const rule = ruleIn(script, name);
    return rule?.isOn && rule.when === "always" ? rule.value : undefined;
  };
  const names = (name: string) =>
    [always(name)].flat().filter((item): item is string => typeof item === "string" && /^[\w@][\w./-]*$/.test(item));
  const limit = (name: string, preset: number) => {
    const rule = ruleIn(script, name);
    if (rule?.isOn === false) return Infinity;
    return typeof rule?.value === "number" ? Math.max(SHORTEST_LIMIT, rule.value) : preset;
  };

  const isAngular = /config-angular\b/.test(script);
  const hasPreset = isAngular || /config-conventional/.test(script);
  const [types, scopes] = [names("type-enum"), names("scope-enum")];
  const wantsCapital = names("subject-case").some((name) => name.startsWith("sentence"));
  const emptyScope = ruleIn(script, "scope-empty");
  return {
    maxSubject: Math.min(256, limit("header-max-length", isAngular ? 72 : hasPreset ? 100 : Infinity)),
    maxBodyLine: limit("body-max-line-length", hasPreset ? 100 : Infinity),
    ...((hasPreset || types.length > 0) && { style: "conventional" }),
    ...(hasPreset && ruleIn(script, "subject-case")?.isOn !== false && { letterCase: "strict" }),
    ...(wantsCapital && { letterCase: "upper" }),
    types: types.length === 0 && isAngular ? ANGULAR_TYPES : types,
    ...(scopes.length > 0 && { scopes, hasFixedScopes: true }),
    ...(emptyScope?.isOn && emptyScope.when === "never" && { needsScope: true }),
  };
}

function asScript(path: string, text: string): string | undefined {
  if (/[jt]s$/.test(path)) return text.replace(/(?<=^|[\s,])(\/\/.*|\/\*[^]*?\*\/)/g, "");
  const data = parseData(text);
  return JSON.stringify(path === "package.json" ? Reflect.get(Object(data) as object, "commitlint") : data);
}

/** The rules of the repository's commit linters. `files` has the text of the paths that `maySetCommitRules`. */
export function commitRulesIn(files: Map<string, string>): Partial<Convention> {
  for (const [path, text] of files) {
    const script = path === "package.json" || COMMITLINT.test(path) ? asScript(path, text) : undefined;
    if (script !== undefined) return commitlintRules(script);
  }
  const isRequired = [...files].some(([path, text]) =>
    OTHER_TOOLS.some(([pattern, sign]) => pattern.test(path) && sign.test(text)),
  );
  return isRequired ? { style: "conventional" } : {};
}
