// Tells code from comments, and tests from the source around them. Patterns do for this: a mistake only makes a change
// look larger or smaller than it is, and never decides whether a check passes.

const STRINGS = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;

/** The first group is a string, which is matched so that a comment's marker inside it is left alone. */
const COMMENTS: [file: RegExp, comment: RegExp][] = [
  [
    /\.([cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|php|dart|[ch](c|h|pp|xx)?)$/,
    new RegExp(String.raw`(${STRINGS}|\x60(?:\\[^]|[^\x60\\])*\x60)|//(?!go:).*|/\*[^]*?(?:\*/|(?![^]))`, "g"),
  ],
  [
    /\.pyi?$/,
    new RegExp(
      String.raw`^(?<![(,=\[\\]\r?\n)[ \t]*r?(?:"{3}[^]*?"{3}|'{3}[^]*?'{3})|("{3}[^]*?"{3}|'{3}[^]*?'{3}|${STRINGS})|#.*`,
      "gm",
    ),
  ],
  [/\.(sh|bash|rb|pl|ya?ml|toml)$/, new RegExp(String.raw`(${STRINGS})|(?<!\S)#(?!!).*`, "g")],
];

/** A text's lines without comments and docstrings. Each line keeps its number. */
export function codeLines(path: string, text: string): string[] {
  const comment = COMMENTS.find(([file]) => file.test(path))?.[1];
  const blank = (match: string, string?: string) => string ?? match.replace(/[^\n]/g, "");
  return (comment ? text.replace(comment, blank) : text).split("\n").map((line) => line.trimEnd());
}

export const isImport = (line: string) =>
  /^\s*(import\b|from \S+ import\b|(pub )?use \S|#include\b|using [\w.]+;|(const|let|var) .*= require\(|(\w+ )?"[\w./-]+"$)/.test(
    line,
  );

const STARTS_INLINE_TESTS = /^(#\[(cfg\((all\()?test\b.*|(\w+::)?test\b.*)\]|if \(import\.meta\.vitest\))/;

/** For each line of code, whether it belongs to a test inside a source file, as Rust and Vitest allow. */
export function inlineTestLines(code: string[]): boolean[] {
  let isInside = false;
  return code.map((line) => {
    const belongs = isInside || STARTS_INLINE_TESTS.test(line);
    // Formatted code ends a top-level item in its first column.
    isInside = belongs && !/^(\S.*)?[};]$/.test(line);
    return belongs;
  });
}

/** The name that a test has in its file: without its file, class, parameters or number. */
export function titleOf(name: string): string {
  const last =
    name
      .replace(/ \(#\d+\)$/, "")
      .split(/ > |::/)
      .at(-1) ?? "";
  const identifier = /^(?:[\w$]+[.#])*([\w$]+)(?:[[(/].*)?$/s.exec(last)?.[1];
  return identifier ?? last;
}

/** The line at `index`, and the lines after it that are indented further. */
export function blockAt(code: string[], index: number): string[] {
  const depth = (line = "") => line.search(/\S/);
  const end = code.findIndex(
    (line, at) => at > index && line !== "" && depth(line) <= depth(code[index]) && !/^\s*\).*[:{]$/.test(line),
  );
  return code.slice(index, end < 0 ? undefined : end);
}
