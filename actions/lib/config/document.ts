import { isUtf8 } from "node:buffer";
import type { ErrorCode, LineCounter, YAMLError } from "yaml";
import { Failure, messageOf } from "../base/failure.js";
import { schemaAt, type Path } from "./keys.js";
import * as yaml from "yaml";

const MAX_KIB = 64;

interface Problem {
  line: number;
  text: string;
}

export interface ConfigDocument {
  values: unknown;
  /** The same tree with every scalar as the text that was typed, so `1.20` has not become 1.2. */
  spellings: unknown;
  /** Duplicate keys, which do not stop the rest from being checked. */
  problems: Problem[];
  lineOf(path: Path): number;
}

export function configFailure(fileName: string, problems: Problem[]): Failure {
  const lines = problems.toSorted((a, b) => a.line - b.line).map(({ line, text }) => `${fileName}:${line}: ${text}`);
  return new Failure("config", [...new Set(lines)].join("\n"));
}

export function readDocument(bytes: Uint8Array, fileName: string): ConfigDocument {
  if (bytes.length > MAX_KIB * 1024) {
    throw new Failure("config", `${fileName} is larger than the limit of ${MAX_KIB} KiB. Is it the right file?`);
  }
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new Failure("config", `${fileName} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const lineCounter = new yaml.LineCounter();
  const options = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
  const document = yaml.parseDocument(text, { ...options, lineCounter });
  const lineAt = (node: unknown) => lineCounter.linePos((yaml.isNode(node) && node.range?.[0]) || 0).line || 1;

  const syntax = syntaxProblems(text, document.errors, lineCounter);
  const { duplicates, misreadings, usedAnchors } = scan(document, lineAt);
  if (syntax.length + misreadings.length > 0) {
    throw configFailure(fileName, [...syntax, ...misreadings, ...duplicates]);
  }

  try {
    const values: unknown = document.toJS();
    for (const key of anchorHolders(document, usedAnchors)) Reflect.deleteProperty(values as object, key);
    return {
      values,
      spellings: yaml.parseDocument(text, { ...options, schema: "failsafe" }).toJS(),
      problems: duplicates,
      lineOf: (path) => lineAt(keyNode(document, document.contents, path)),
    };
  } catch (error) {
    throw new Failure("config", `${fileName}: ${messageOf(error)}. Check its anchors and aliases.`);
  }
}

/** Mistakes that editors and web pages leave in a file. The parser's own errors for them do not name the cause. */
const PASTE_MISTAKES = [
  { pattern: /^ *\t\s*[^\s#]/, text: "A tab indents this line. YAML needs spaces." },
  { pattern: /^ *\u00a0|:\u00a0/, text: "This line has a no-break space. Type an ordinary one in its place." },
  { pattern: /^```/, text: "This Markdown fence is not YAML. Remove it." },
];

const ADVICE: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the `---` and keep one.",
  BLOCK_AS_IMPLICIT_KEY: 'Line this key up with its neighbours, or quote a value that holds ": ".',
};

function syntaxProblems(source: string, errors: YAMLError[], lineCounter: LineCounter): Problem[] {
  const lines = source.split("\n");
  const byLine = new Map<number, string>();
  for (const error of errors.toReversed()) {
    const text = ADVICE[error.code] ?? `${error.message}. Check the indentation and the quotes here.`;
    byLine.set(lineCounter.linePos(error.pos[0]).line, text);
  }
  const mistakes = [...byLine.keys()].flatMap((line) =>
    PASTE_MISTAKES.filter(({ pattern }) => pattern.test(lines[line - 1] ?? "")).map(({ text }) => ({ line, text })),
  );
  return mistakes.length > 0 ? mistakes : [...byLine].map(([line, text]) => ({ line, text }));
}

function keyName(key: unknown): string {
  return yaml.isScalar(key) ? String(key.value) : "A key";
}

/** Walks the document once, for duplicate keys, values that YAML would misread, and the anchors in use. */
function scan(document: yaml.Document, lineAt: (node: unknown) => number) {
  const duplicates: Problem[] = [];
  const misreadings: Problem[] = [];
  const usedAnchors = new Set<string>();
  yaml.visit(document, {
    Map(_, map) {
      const firstLines = new Map<string, number>();
      for (const { key } of map.items) {
        const name = keyName(key);
        const first = firstLines.get(name);
        if (first) duplicates.push({ line: lineAt(key), text: `${name} is already set on line ${first}. Keep one.` });
        else firstLines.set(name, lineAt(key));
      }
    },
    Scalar(_, scalar) {
      // Unquoted, `! grep TODO` would silently become `grep TODO`.
      const text = 'YAML reads a leading "!" as a tag. Put the value in quotes.';
      if (scalar.tag?.startsWith("!")) misreadings.push({ line: lineAt(scalar), text });
    },
    Alias(_, alias, ancestors) {
      usedAnchors.add(alias.source);
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return;
      const text = `*${alias.source} names no anchor that ends before it. If it is a pattern, put it in quotes.`;
      misreadings.push({ line: lineAt(alias), text });
    },
  });
  return { duplicates, misreadings, usedAnchors };
}

/** Top-level keys that exist only to be aliased. */
function anchorHolders({ contents }: yaml.Document, usedAnchors: Set<string>): string[] {
  const pairs = yaml.isMap(contents) ? contents.items : [];
  return pairs
    .filter(
      ({ key, value }) => keyName(key).startsWith("x-") || (yaml.isNode(value) && usedAnchors.has(value.anchor ?? "")),
    )
    .map(({ key }) => keyName(key))
    .filter((key) => !schemaAt([key]));
}

/** The node of the deepest key on the path that is written in the file. */
function keyNode(document: yaml.Document, start: unknown, [step, ...rest]: Path): unknown {
  const node = yaml.isAlias(start) ? start.resolve(document) : start;
  if (step === undefined) return undefined;
  if (yaml.isSeq(node)) return keyNode(document, node.items[Number(step)], rest) ?? node.items[Number(step)];
  if (!yaml.isMap(node)) return undefined;

  const pair = node.items.findLast(({ key }) => keyName(key) === step);
  if (pair) return keyNode(document, pair.value, rest) ?? pair.key;
  const merge = node.items.find(({ key }) => yaml.isScalar(key) && key.source === "<<");
  return merge && keyNode(document, merge.value, [step, ...rest]);
}
