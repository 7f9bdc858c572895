import { data, Evaluator, Lexer, Parser } from "@actions/expressions";

const EMBEDDED = /\$\{\{(.*?)\}\}/gs;
const STATUS_CALL = /\b(success|failure|cancelled|always)\(\)/i;

function evaluate(expression, contexts, status = {}) {
  const functions = Object.entries(status).map(([name, value]) => ({
    name,
    minArgs: 0,
    maxArgs: 0,
    call: () => new data.BooleanData(value),
  }));
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), functions).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  return new Evaluator(tree, values, new Map(functions.map((one) => [one.name, one]))).evaluate();
}

function soleExpression(written) {
  const [match] = String(written).matchAll(EMBEDDED);
  return match?.[0] === String(written).trim() ? match[1] : null;
}

export function text(written, contexts) {
  return String(written ?? "").replace(EMBEDDED, (_, expression) => evaluate(expression, contexts).coerceString());
}

export function texts(mapping, contexts) {
  return Object.fromEntries(Object.entries(mapping ?? {}).map(([name, written]) => [name, text(written, contexts)]));
}

/** A value that is one expression keeps that expression's type. */
export function value(written, contexts) {
  if (typeof written !== "string") return written;
  const expression = soleExpression(written);
  if (expression === null) return text(written, contexts);
  return JSON.parse(JSON.stringify(evaluate(expression, contexts), data.replacer));
}

/** An `if`. One that calls no status function also needs `success()`. */
export function holds(written = "success()", contexts, status) {
  const expression = soleExpression(written) ?? String(written);
  const whole = STATUS_CALL.test(expression) ? expression : `success() && (${expression})`;
  return evaluate(`!!(${whole})`, contexts, { ...status, always: true }).value;
}
