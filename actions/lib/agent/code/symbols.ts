// Finds definitions by patterns, with no parser. A miss costs the model one search, and nothing else rests on this.

export interface Definition {
  name: string;
  /** Counted from 1. */
  line: number;
  indent: number;
}

const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|protected|private|internal|static|abstract|final|sealed|open|data|override|suspend|async|unsafe|const|local|typedef) +)*`;
const KEYWORD = String.raw`(?:function\*?|class|interface|enum|struct|trait|record|object|module|type|def|defp|defmodule|fn|fun|func|macro_rules!)`;
/** `class A`, `pub fn a`, `def self.a`, and Go's `func (r *T) A`. */
const BY_KEYWORD = new RegExp(
  String.raw`^\s*${MODIFIERS}${KEYWORD} +(?:\([^)]*\) *|self\.)?([\w$]+)(?! +[a-z]+ +[a-z]+ )`,
);
const CONSTANT = /^(?:(?:export |pub )?(?:const|static|var) +([\w$]+) *[:=]|([A-Z_][A-Z\d_]+)(?::[^=]+)? = )/;
/** A method or a C function: a name and its parameters, on a line that opens a block. */
const BY_SHAPE =
  /^\s*(?:[\w<>[\],.?*&:~]+ +)*[*&]*(?:\w+::)*([\w$]+)(?:<[^()]*>)?\((?:[^;"'`]*\)[^;()=]*\{|[^;"'`=]*\))?\s*$/;
const NOT_A_METHOD =
  /^\s*(?:if|for|while|switch|catch|return|else|new|await|throw|function|\*)\b|^\s*\*|\bfunction ?\(/;
const HAS_MODIFIER = /^\s*(?:public|protected|private|static|async) /;

const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kts?|scala|swift|cs|php|rb|exs?|lua|dart|sh|[ch](?:c|h|pp|xx)?)$/;
const HAS_BARE_METHODS = /\.(?:[cm]?[jt]sx?|java|cs|dart|sh|[ch](?:c|h|pp|xx)?)$/;
const LONGEST_LINE = 200;

export const isSource = (path: string) => SOURCE.test(path);
const indentOf = (line: string) => line.search(/\S/);

/** The name that the line at `index` defines, if any. */
export function nameDefinedAt(path: string, lines: string[], index: number): string | undefined {
  const line = lines[index]!;
  // `type A,` is an item of an import.
  if (line.length > LONGEST_LINE || /^\s+type \w+,?$/.test(line) || !isSource(path)) return undefined;
  const opensBlock = line.endsWith("{") || lines[index + 1]?.trim() === "{" || HAS_MODIFIER.test(line);
  const mayBeMethod = opensBlock && line.includes("(") && HAS_BARE_METHODS.test(path) && !NOT_A_METHOD.test(line);
  const match = BY_KEYWORD.exec(line) ?? CONSTANT.exec(line) ?? (mayBeMethod ? BY_SHAPE.exec(line) : null);
  return match?.[1] ?? match?.[2];
}

export function definitionsIn({ path, lines }: { path: string; lines: string[] }): Definition[] {
  return lines.flatMap((text, index) => {
    const name = nameDefinedAt(path, lines, index);
    return name ? [{ name, line: index + 1, indent: indentOf(text) }] : [];
  });
}

const LEADS_IN = /^\s*(?:\/\/|\/?\*|#|@)/;

/** A definition's lines, with the comments and decorators above it. Its indentation says where it ends. */
export function extentOf({ line, indent }: Definition, lines: string[]): { first: number; last: number } {
  let first = line;
  while (first > 1 && LEADS_IN.test(lines[first - 2]!)) first--;
  let last = line;
  for (let next = line; next < lines.length; next++) {
    const text = lines[next]!;
    if (text.trim() === "") continue;
    if (indentOf(text) <= indent && !/^\s*(?:[)\]{}>]|end\b|where\b)/.test(text)) break;
    if (indentOf(text) < indent) break;
    last = next + 1;
  }
  return { first, last };
}
