import { forEachChild, parse, type Command, type CommandArgument, type Redirect, type SyntaxNode } from "unbash";
import { ToolError } from "../tools/tool.js";
import { UNKNOWN, unwrap, type Word } from "./wrappers.js";

interface Invocation {
  words: Word[];
  /** The command only starts other commands, which are listed too. */
  transparent: boolean;
}

/** What a piece of shell does, as far as its text tells. */
export interface Script {
  commands: Invocation[];
  /** The files that its redirections write. */
  writes: Word[];
  /** The script holds only literal words, joined by pipes and lists. */
  plain: boolean;
}

const MAX_NESTING = 16;
const LITERAL_NODES = ["Word", "Literal", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted"];
const PLAIN_NODES = [
  ...LITERAL_NODES,
  ...["Script", "Statement", "AndOr", "Pipeline", "Command", "Subshell", "BraceGroup", "CompoundList"],
  ...["Redirected", "Redirect", "FileDescriptor"],
];

export function readScript(source: string): Script {
  const script: Script = { commands: [], writes: [], plain: true };

  function addSource({ value, known }: Word, depth: number): void {
    // Text with expansions may turn into any command, so add an unknown one. Its literal parts are still checked.
    if (!known) script.commands.push({ words: [UNKNOWN], transparent: false });
    const visit = (node: SyntaxNode): void => {
      const error = node.type === "Script" && node.errors?.[0];
      if (error && known) throw new ToolError("INVALID_INPUT", `This is not valid bash: ${error.message}. Correct it.`);
      if (!PLAIN_NODES.includes(node.type)) script.plain = false;
      if (node.type === "Redirect") addRedirect(node);
      if (node.type === "Command" && node.name) addCommand([node.name, ...node.args].map(wordOf), stdinOf(node), depth);
      forEachChild(node, visit);
    };
    visit(parse(value));
  }

  function addCommand(words: Word[], stdin: Word | undefined, depth: number): void {
    if (depth > MAX_NESTING) throw new ToolError("INVALID_INPUT", "The command is nested too deeply. Simplify it.");
    const inner = unwrap(words, stdin);
    script.commands.push({ words, transparent: inner.transparent ?? false });
    for (const command of inner.commands ?? []) addCommand(command, stdin, depth + 1);
    if (inner.script) addSource(inner.script, depth + 1);
  }

  function addRedirect({ operator, target }: Redirect): void {
    const word = target ? wordOf(target) : UNKNOWN;
    const duplicates = operator.endsWith("&") && /^(\d+-?|-)$/.test(word.value);
    if (duplicates || word.value === "/dev/null") return;
    script.plain = false;
    if (operator.includes(">")) script.writes.push(word);
  }

  addSource({ value: source, known: true }, 0);
  return script;
}

function wordOf(node: CommandArgument): Word {
  if (node.type === "Assignment") return { value: node.text, known: false };
  return { value: node.value, known: !node.text.startsWith("~") && isLiteral(node) };
}

function isLiteral(node: SyntaxNode): boolean {
  let literal = LITERAL_NODES.includes(node.type);
  forEachChild(node, (child) => {
    literal &&= isLiteral(child);
  });
  return literal;
}

function stdinOf(command: Command): Word | undefined {
  const input = command.redirects.findLast(({ type }) => type !== "Redirect");
  if (input?.type === "HereDoc") return { value: input.body.text, known: !input.body.parts };
  return input?.target && wordOf(input.target);
}
