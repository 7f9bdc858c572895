import { forEachChild, parse, type Command, type Statement, type SyntaxNode } from "unbash";

/** A command of a script, in a form that runs by itself. */
export interface Step {
  /** The earlier lines that it depends on for its folder and variables. */
  context: string[];
  command: string;
}

const CHANGES_SHELL = /^(cd|pushd|popd|export|source|\.|set|unset|shopt|umask|ulimit|declare|readonly|alias|eval)$/;
const HAS_NO_EFFECT = /^(test|\[|echo|printf|true|:)$/;
/** With these, one line's outcome decides what later lines do. */
const LINKS_LINES = /\b(trap|wait|exit|exec)\b|\bset \+e|\$\?|\$\{?PIPESTATUS/;

function descendants(node: SyntaxNode, skips: string[] = []): SyntaxNode[] {
  const found = [node];
  forEachChild(node, (child) => void (skips.includes(child.type) || found.push(...descendants(child, skips))));
  return found;
}

const isCommand = (node: SyntaxNode): node is Command => node.type === "Command";

/** The simple commands of a script, each as its unquoted words. Command substitutions are left out. */
export function invocationsIn(script: string): string[][] {
  return descendants(parse(script), ["Word", "Assignment"])
    .filter(isCommand)
    .flatMap(({ name, args }) =>
      name ? [[name, ...args].map((word) => (word.type === "Word" ? word.value : word.text))] : [],
    );
}

/** The words of a script that is one simple command, as they are written; otherwise none. */
export function wordsOf(script: string): string[] {
  const [only, ...others] = parse(script).commands.map(({ command }) => command);
  return only?.type === "Command" && only.name && others.length === 0
    ? [only.name, ...only.args].map(({ text }) => text)
    : [];
}

/** Whether a command changes the shell's state for later commands (context), does work of its own (step), or both. */
function effectOf(node: SyntaxNode): "context" | "step" | "both" {
  if (node.type === "Function") return "context";
  if (node.type === "Pipeline" || node.type === "Subshell") return "step";
  const names = descendants(node, ["Word", "Assignment", "Subshell"])
    .filter(isCommand)
    .map(({ name }) => name?.value ?? "export");
  if (!names.some((name) => CHANGES_SHELL.test(name))) return "step";
  return names.every((name) => CHANGES_SHELL.test(name) || HAS_NO_EFFECT.test(name)) ? "context" : "both";
}

/** Splits `a && b` only on the last line. On any other line, a failure of `a` would not fail the script. */
function partsOf(statements: readonly Statement[]): SyntaxNode[] {
  const nodes = statements.map(({ command }) => command);
  const last = nodes.at(-1);
  const isChain = last?.type === "AndOr" && last.operators.every((operator) => operator === "&&");
  return isChain ? [...nodes.slice(0, -1), ...last.commands] : nodes;
}

function split(script: string, statements: readonly Statement[], end: number, outer: string[]): Step[] {
  const steps: Step[] = [];
  const context = [...outer];
  const parts = partsOf(statements);
  for (const [index, node] of parts.entries()) {
    const text = script.slice(node.pos, node.end);
    if (node.type === "Subshell") {
      steps.push(...split(script, node.body.commands, node.end - 1, context));
      continue;
    }
    const effect = effectOf(node);
    const isInseparable =
      statements.some(({ pos, background }) => background && pos === node.pos) ||
      descendants(node).some(({ type }) => type === "HereDoc") ||
      LINKS_LINES.test(text) ||
      /\$\?/.test(script.slice(node.end, end));
    if (isInseparable || effect === "both") return [...steps, { context, command: script.slice(node.pos, end).trim() }];
    const isLast = index === parts.length - 1;
    if (effect === "context" && !isLast) context.push(text);
    else steps.push({ context: [...context], command: node.type === "AndOr" && !isLast ? `${text}; :` : text });
  }
  return steps;
}

/** Cuts a script into steps, so that one that fails need not keep the later ones from running. */
export function stepsOf(script: string): Step[] {
  const { commands, errors } = parse(script);
  return errors?.length ? [{ context: [], command: script }] : split(script, commands, script.length, []);
}

function inSubshell(lines: string[]): string {
  const isShort = lines.length <= 3 && !/[\n#&]|^\(/.test(lines.join(""));
  return isShort ? `(${lines.join("; ")})` : `(\n${lines.join("\n")}\n)`;
}

/** Steps that begin with the same context share it, in a subshell unless nothing follows them. */
function linesOf(steps: Step[], isEnclosed: boolean): string[] {
  const lines: string[] = [];
  for (let at = 0; at < steps.length;) {
    const { context, command } = steps[at]!;
    const [shared] = context;
    const next = steps.findIndex((step, index) => index > at && (shared === undefined || step.context[0] !== shared));
    const group = steps.slice(at, next < 0 ? undefined : next);
    at += group.length;
    if (shared === undefined) {
      // Such a command keeps its own exit status only as the last line of a shell, so it gets a subshell.
      const mustBeLast = command.includes("&&") || LINKS_LINES.test(command) || effectOf(parse(command)) === "both";
      lines.push(mustBeLast ? inSubshell([command]) : command);
      continue;
    }
    const rest = group.map((step) => ({ ...step, context: step.context.slice(1) }));
    const inner = [shared, ...linesOf(rest, true)];
    lines.push(...(isEnclosed && next < 0 ? inner : [inSubshell(inner)]));
  }
  return lines;
}

/** The reverse of `stepsOf`. */
export function scriptOf(steps: Step[]): string {
  return linesOf(steps, false).join("\n");
}

/** The files that a script's redirections write, as they are written. */
export function filesWrittenBy(script: string): string[] {
  return descendants(parse(script)).flatMap((node) =>
    node.type === "Redirect" && node.operator.endsWith(">") ? (node.target?.text ?? []) : [],
  );
}

/** A step as people are shown it: with its folder, and without its variables. */
export function labelOf({ context, command }: Step): string {
  return [...context.filter((line) => /^(cd|pushd) /.test(line)), command].join(" && ");
}

const TEST_RUNNER =
  /(^|[ /])(py\.?test|unittest|jest|vitest|mocha|ava|tap|ctest|gotestsum|nextest|rspec|phpunit)( |$)|\b(go|cargo|bun|deno|hatch|meson)( \+\S+)? test\b|^node .*--test\b/;
const TEST_TASK = /\b(tests?|specs?|tox|nox|cov(erage)?)\b|(_|run)tests?\b|\btest_|^make .*\bcheck\b/;
const BUILD_WITH_TESTS = /^\S*mvnw?( -\S+)*$|^\S*mvnw? .*\b(package|verify|install)\b|^\S*gradlew? .*\b(build|check)\b/;
const OTHER_CHECK =
  /lint|fmt|\bformat|style|clippy|mypy|pyright|ruff|flake8|black|isort|prettier|\btyp(es?|ing|echeck)\b|\bdocs\b|\btsc\b/;
const ONLY_PREPARES =
  /^(test|\[|echo|cd|ls|cat|cp|mv|rm|mkdir|chmod|cmake|grep) |^coverage (?!run)|--no-run\b|skipTests|test\.skip|-x test\b|--version\b/;

export const isLinter = (command: string) => OTHER_CHECK.test(command) && !runsTests(command);

/** Guesses from its text whether a script runs tests. Used where no test runner's results are available. */
export function runsTests(script: string): boolean {
  return invocationsIn(script)
    .map((words) => words.join(" "))
    .filter((line) => !ONLY_PREPARES.test(line))
    .some(
      (line) =>
        TEST_RUNNER.test(line) || BUILD_WITH_TESTS.test(line) || (TEST_TASK.test(line) && !OTHER_CHECK.test(line)),
    );
}

const DRAINED_BYTES = 16_000_000;

/**
 * `head` and `grep -q` stop reading early, which breaks the writer's pipe and would fail under `pipefail`. `_drain`
 * reads the rest, so the writer ends with its own status. An endless writer such as `yes` is still cut off, and that
 * does not count as a failure.
 */
const PIPE_FUNCTIONS =
  `_drain() { local status=$?; command -p head -c ${DRAINED_BYTES} >/dev/null; return $status; }; ` +
  "_unless_cut_off() { local status=$?; ((status == 141)) || return $status; }; ";

function withDrainedPipes(script: string): string {
  const insertions: [position: number, text: string][] = [];
  const visit = (node: SyntaxNode): void => {
    // Inside escaped backticks, positions refer to another text.
    if (node.type === "Script" && (node.errors?.length || node.source !== undefined)) return;
    if (node.type !== "Pipeline") return forEachChild(node, visit);
    for (const [index, part] of node.commands.entries()) {
      const isWriter = part.type === "Command" && index < node.commands.length - 1;
      const ending = (isWriter ? " || _unless_cut_off" : "") + (index > 0 ? "; _drain" : "");
      if (ending) insertions.push([part.pos, "{ "]);
      visit(part);
      if (ending) insertions.push([part.end, `${ending}; }`]);
    }
  };
  visit(parse(script));
  if (insertions.length === 0) return script;
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([at, text], index) => text + script.slice(at, insertions[index + 1]?.[0]));
  return PIPE_FUNCTIONS + script.slice(0, insertions[0]?.[0]) + pieces.join("");
}

/** A script that fails as a `shell: bash` step does in Actions: at its first failing line, or anywhere in a pipe. */
export function strictScript(script: string): string {
  return `set -eo pipefail; ${withDrainedPipes(script)}`;
}
