import type { ErrorCode, LineCounter, YAMLError } from "yaml";
import type { Problem } from "./document.js";

/** What editors and web pages leave in a file. The parser reports only the confusion that follows. */
const STRAYS = [
  { pattern: /^ *\t\s*[^\s#]/, text: "A tab indents this line. YAML needs spaces." },
  { pattern: /^ *\u00a0|:\u00a0/, text: "This line has a no-break space. Type an ordinary one in its place." },
  { pattern: /^```/, text: "This Markdown fence is not YAML. Remove it." },
];

const ADVICE: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the `---` and keep one.",
  BLOCK_AS_IMPLICIT_KEY: 'Line this key up with its neighbours, or quote a value that holds ": ".',
};

export function syntaxProblems(source: string, errors: YAMLError[], lineCounter: LineCounter): Problem[] {
  const lines = source.split("\n");
  const byLine = new Map<number, string>();
  for (const error of errors.toReversed()) {
    const text = ADVICE[error.code] ?? `${error.message}. Check the indentation and the quotes here.`;
    byLine.set(lineCounter.linePos(error.pos[0]).line, text);
  }
  const strays = [...byLine.keys()].flatMap((line) =>
    STRAYS.filter(({ pattern }) => pattern.test(lines[line - 1] ?? "")).map(({ text }) => ({ line, text })),
  );
  return strays.length > 0 ? strays : [...byLine].map(([line, text]) => ({ line, text }));
}
