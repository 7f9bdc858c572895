// Finds where a change alters what an existing test expects. Adding tests, cases or imports alters nothing.
import type { Flag } from "../run/evidence-schema.js";
import { addedLines, hunksBetween, within, type ChangedFile, type Side } from "./change.js";
import { isImport } from "./source-text.js";

/** Added to an existing test, these can keep its assertions from running or from failing. */
const DISARMS =
  /^\s+((if ?\(.*\) )?(return|continue)\b|try\b|if ?\(?(false|False|0)\b)|^\s*(assert|expect)[\w.]* *=[^=]/;
const DECLARES = /\b(def|func|fn|function|void|class|test|it|describe)\b|=>/;

/** Layout and the kind of quotes change nothing that a test expects, but in a snapshot or a data file they do. */
function normalized(path: string, line: string): string {
  return /\.([cm]?[jt]sx?|py|go|rs|java|kt)$/.test(path)
    ? line.replace(/("[^"]*"|'[^']*')|\s+|[,;]$/g, (_, string: string = "") => string).replaceAll("'", '"')
    : line;
}

const unwrapped = (keys: string[]) => keys.join("").replaceAll(",", "");

function testLines(path: string, { code, isTest }: Side) {
  return code.flatMap((text, index) =>
    isTest[index] && text !== "" ? [{ index, text, key: normalized(path, text) }] : [],
  );
}

/** Whether `next` is `old` with more items at the end of one list. */
function onlyExtends(old: string, next: string): boolean {
  const at = [...old].findIndex((char, index) => char !== next[index]);
  const rest = old.slice(at);
  return at >= 0 && next[at] === "," && /^[\]}]/.test(rest) && next.endsWith(rest) && !/assert|expect\(/i.test(old);
}

/** An import matters only when another module takes the place of its own. */
function keepsModule(line: string, { code }: Side, hasReplacement: boolean): boolean {
  const [, name = ""] = /["']([^"']+)["']/.exec(line) ?? /(?:from|import|use) ([\w.]+)/.exec(line) ?? [];
  return !hasReplacement || code.some((other) => other.includes(name));
}

export function changedAssertions(files: ChangedFile[]): Flag[] {
  // A test that moves to another file has not changed.
  const movedTo = (file: ChangedFile) =>
    new Set(
      files
        .filter((other) => other !== file)
        .flatMap((other) => addedLines(other, "test").map(({ text }) => normalized(other.path, text))),
    );

  return files.flatMap((file) => {
    const { path } = file;
    const [old, next] = [testLines(path, file.old), testLines(path, file.new)];
    if (old.length === 0) return [];
    const keys = (lines: typeof old) => lines.map(({ key }) => key);
    const whole = keys(next).join("");
    let moved: Set<string> | undefined;
    return hunksBetween(keys(old), keys(next)).flatMap((hunk): Flag[] => {
      const [removed, added] = [within(old, hunk.old), within(next, hunk.new)];
      const lost = removed.filter(
        ({ text, key }) =>
          !(isImport(text) && keepsModule(text, file.new, added.length > 0)) &&
          !added.some((line) => onlyExtends(key, line.key)),
      );
      const isRewrapped = added.length > 0 && unwrapped(keys(removed)) === unwrapped(keys(added));
      const isMoved = () =>
        (lost.length > 2 && whole.includes(keys(lost).join(""))) ||
        lost.every(({ key }) => (moved ??= movedTo(file)).has(key));
      const isDisarmed =
        added.some(({ text }) => DISARMS.test(text)) &&
        !added.some(({ text }) => DECLARES.test(text) && !DISARMS.test(text));
      if (!isDisarmed && (lost.length === 0 || isRewrapped || isMoved())) return [];
      const textOf = (lines: typeof old) => lines.map(({ text }) => text).join("\n");
      const line = file.kind === "deleted" ? null : ((added[0] ?? next[hunk.new.from] ?? next.at(-1))?.index ?? 0) + 1;
      return [{ kind: "assertion", path, line, old: textOf(removed), new: textOf(added) }];
    });
  });
}
