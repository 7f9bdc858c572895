// What a text says about where to look: the places that it points to, and the words that may name something in the code.

/** A tracked file and, if the text gave them, its lines, counted from 1. */
export interface Place {
  path: string;
  lines?: { first: number; last: number };
}

const PATH = String.raw`[\p{L}\p{N}_.@+%/\\-]{1,300}`;
/** `a.js:3`, `a.js:3-9`, `a.js#L3C1-L9`, `a.cs(3,1)`, `a.cs:line 3`, `"a.py", line 3`, `a.php on line 3`. */
const LINES = String.raw`(?:\?plain=1)?(?::|#L|\(|["'\x60]?[:, ] ?(?:(?:on|at) )?\(?lines? )(\d{1,7})(?:(?:C\d+)?(?:[-–]L?| to )(\d{1,7}))?`;
const REFERENCE = new RegExp(`(${PATH})(?:${LINES})?`, "gu");
/** A JVM frame gives only the file's name, but its package gives the folders. */
const JVM_FRAME = /\bat (?:[\w.@-]+\/+)*((?:[a-z_]\w*\.)+)[A-Z][\w$]*\.[\w$<>-]+\((\w+\.\w+:\d+)\)/g;
const INSTALLED = /^(node_modules|site-packages|dist-packages)$/;
const MOST_ALIKE = 2;

const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

function partsOf(written: string): string[] {
  const path = written.replace(/\.+$/, "").replaceAll("%20", " ");
  return path.split(/[/\\]/).filter((part) => part !== "" && part !== "." && part !== "..");
}

/** The files that a path may mean. It may come from another machine or a URL, so it is matched from its end. */
function bestMatches(parts: string[], candidates: string[]): string[] {
  const installedAt = parts.findLastIndex((part) => INSTALLED.test(part));
  const scored = candidates.map((path) => {
    const own = path.split("/");
    let shared = 0;
    while (shared < own.length && own.at(-1 - shared) === parts.at(-1 - shared)) shared++;
    const isWhole = shared === own.length;
    // Another package's `lib/index.js` is not this repository's.
    const fits =
      installedAt >= 0 ? shared >= parts.length - 1 - installedAt : isWhole || shared >= Math.min(2, parts.length);
    return { path, score: fits ? 2 * shared + Number(isWhole) : 0 };
  });
  const best = scored.reduce((most, { score }) => Math.max(most, score), 1);
  const matches = scored.filter(({ score }) => score === best).map(({ path }) => path);
  return matches.length > MOST_ALIKE ? [] : matches;
}

/** The places that the text points to by a path, a link or a stack trace, in its order. */
export function placesIn(text: string, files: readonly string[]): Place[] {
  const spelt = text.replace(JVM_FRAME, (_frame, pack: string, file: string) => pack.replaceAll(".", "/") + file);
  const references = [...spelt.matchAll(REFERENCE)].map(([, path = "", first, last]) => ({
    parts: partsOf(path),
    first,
    last,
  }));
  const byName = new Map(references.map(({ parts }) => [parts.at(-1), [] as string[]]));
  for (const file of files) byName.get(nameOf(file))?.push(file);

  const matches = new Map<string, string[]>();
  return references.flatMap(({ parts, first, last = first }) => {
    const written = parts.join("/");
    if (!matches.has(written)) matches.set(written, bestMatches(parts, byName.get(parts.at(-1))!));
    // A plain word, such as "test", means a file only if it is that file's whole path.
    const paths = matches.get(written)!.filter((path) => path === written || /[./]/.test(written));
    const lines =
      first === undefined ? undefined : { first: Number(first), last: Math.max(Number(first), Number(last)) };
    return paths.map((path) => ({ path, lines }));
  });
}

const MOST_WORDS = 80;
const LONGEST_WORD = 60;
const WORD = /[A-Za-z_]\w{2,60}/g;
const QUOTED = /`[^`\n]+`|"[^"\n]+"|“[^“”\n]+”|(?<!\w)'[^'\n]+'(?!\w)/g;
const LOOKS_LIKE_CODE = /\b(?:\w*[a-z\d][A-Z]\w*|[A-Z]{2,}[a-z]\w*|\w+_\w+)\b|\b\w+(?=\()/g;
const FILE_OR_LINK = /https?:\/\/\S+|(?<![\w.-])[\w.-]*\/[\w./-]+/g;

/** Words too common, in English or in code, to say where to look. */
const COMMON = new Set(
  `the and for with not are but can has have was were this that these when then than from into its you your our all any
  should would could does doesn didn don will must may also only some more one two use uses used using add adds fix bug
  issue typo error errors fail fails wrong work works make get gets set new old return returns true false null none nil
  def func function const let var class import self string int file line test tests value whose which what instead`.split(
    /\s+/,
  ),
);

/** Three words or more in a row, as in an error message between its variable parts. */
const PHRASE = /\b[A-Za-z]{1,30}(?: [A-Za-z]{1,30}){2,20}\b/g;

/** As in a header, an option or a CSS class. */
const HYPHENATED = /\b[A-Za-z]\w{0,30}(?:-\w{1,30}){1,8}\b/g;

const uncommon = (words: string[] | null) => (words ?? []).filter((word) => !COMMON.has(word.toLowerCase()));

/** What is worth looking for. `marked` was written as code or quoted, and `plain` is the rest of the title. */
export function wordsIn(text: string, title: string): { marked: string[]; plain: string[] } {
  const prose = `${title}\n${text}`.replace(FILE_OR_LINK, " ");
  const quoted = (prose.match(QUOTED) ?? []).join("\n");
  const all = [
    ...(prose.match(LOOKS_LIKE_CODE) ?? []).filter((word) => word.length > 2 && word.length <= LONGEST_WORD),
    ...(quoted.match(PHRASE) ?? []),
    ...(quoted.match(HYPHENATED) ?? []),
    ...(quoted.match(WORD) ?? []),
  ];
  const marked = [...new Set(uncommon(all))].slice(0, MOST_WORDS);
  const plain = [...new Set(uncommon(title.match(WORD)))].filter((word) => !marked.includes(word));
  return { marked, plain: plain.slice(0, MOST_WORDS) };
}
