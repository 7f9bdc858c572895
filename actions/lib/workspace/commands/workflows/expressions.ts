import { data, Evaluator, Lexer, Parser } from "@actions/expressions";

/** The values that an expression may read. Anything else comes from an event or a secret, and is never expanded. */
export interface Scope {
  matrix: Record<string, unknown>;
  env: Record<string, string>;
  inputs: Record<string, unknown>;
}

const EMBEDDED = /\$\{\{(.*?)\}\}/gs;

/** These are the same for every event. The folders are left for the shell to fill in. */
const CONSTANTS = {
  runner: { os: "Linux", arch: "X64", temp: "${RUNNER_TEMP}" },
  github: { workspace: "${GITHUB_WORKSPACE}" },
};
const UNKNOWN_IN_TEXT = /(?<![\w.-])(github(?!\.workspace\b)|runner(?!\.(os|arch|temp)\b))\b/i;

const PULL_REQUEST = {
  event_name: "pull_request",
  ref: "refs/pull/1/merge",
  actor: "github-actions[bot]",
  event: { action: "opened", pull_request: { draft: false, labels: [] } },
};
const UNKNOWN = String.raw`(?:(?:needs|steps|vars|secrets)\.|github\.(?:repository|base_ref|event\.(?:repository|pull_request\.(?:head|base))))[\w.*-]*`;
const OPERAND = String.raw`(?:'[^']*'|[\w.-]+)`;
const UNKNOWN_IN_CONDITION = new RegExp(`(?:${OPERAND}\\s*[=!]=\\s*)?${UNKNOWN}(?:\\s*[=!]=\\s*${OPERAND})?`);
const CACHE_HIT = /\bsteps\.[\w-]+\.outputs\.cache-hit\b/g;
const MAX_UNKNOWNS = 8;

const STATUS_FUNCTIONS = Object.entries({ success: true, always: true, failure: false, cancelled: false }).map(
  ([name, value]) => ({ name, minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(value) }),
);

/** Null when it names a context or a function that is not given. */
function evaluate(expression: string, contexts: object): data.ExpressionData | null {
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), STATUS_FUNCTIONS).parse();
    const values = JSON.parse(JSON.stringify(contexts), data.reviver) as data.Dictionary;
    return new Evaluator(tree, values, new Map(STATUS_FUNCTIONS.map((each) => [each.name, each]))).evaluate();
  } catch {
    return null;
  }
}

function evaluateText(expression: string, scope: Scope): data.ExpressionData | null {
  return UNKNOWN_IN_TEXT.test(expression.replace(/'[^']*'/g, ""))
    ? null
    : evaluate(expression, { ...scope, ...CONSTANTS });
}

/** Null when a part of the text cannot be known. */
export function expand(text: string, scope: Scope): string | null {
  let isKnown = true;
  const expanded = text.replace(EMBEDDED, (_, expression: string) => {
    const value = evaluateText(expression, scope);
    isKnown &&= value !== null;
    return value?.coerceString() ?? "";
  });
  return isKnown ? expanded : null;
}

/** A value that is one expression keeps that expression's type. Null when it cannot be known. */
export function valueOf(written: unknown, scope: Scope): unknown {
  if (typeof written !== "string") return written;
  const [sole] = written.matchAll(EMBEDDED);
  if (sole?.[0] !== written.trim()) return expand(written, scope);
  return JSON.parse(JSON.stringify(evaluateText(sole[1] ?? "", scope), data.replacer)) as unknown;
}

/** Whether an `if` can be true on a pull request. Unknown values, such as another job's output, are tried both ways. */
export function mayHold(condition: string | undefined, scope: Scope, depth = 0): boolean {
  if (condition === undefined || depth > MAX_UNKNOWNS) return true;
  const expression = condition.replace(EMBEDDED, "($1)").replace(CACHE_HIT, "'false'");
  if (UNKNOWN_IN_CONDITION.test(expression)) {
    return ["true", "false"].some((answer) =>
      mayHold(expression.replace(UNKNOWN_IN_CONDITION, answer), scope, depth + 1),
    );
  }
  return evaluate(`!(${expression})`, { ...scope, ...CONSTANTS, github: PULL_REQUEST })?.coerceString() !== "true";
}

export function needsSecret(written: unknown): boolean {
  return /\$\{\{[^}]*\b(secrets|github\.token)\b/i.test(JSON.stringify(written ?? ""));
}
