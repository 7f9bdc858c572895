// Push protection says where a string that looks like a secret is, but not what it is. Its patterns are many, and an
// organisation can add its own, so Harness keeps no list of them: it masks more of each line until the push is taken.
import type { SecretRefusal } from "../git/refusals.js";
import { runSchema } from "../run/schema.js";
import { addNotice } from "../run/transitions.js";
import { runPath } from "./documents.js";
import type { StateDraft } from "./draft.js";

export const MASKED_NOTICE =
  "GitHub's push protection refused a string that looks like a secret, so the saved state has *** in its place. " +
  "If it is a real secret, revoke it.";

const MASK = "***";
const LONG_WORD = 12;
/** An escape is matched by itself, so that the `n` of `\n` never counts as the start of a word. */
const WORDS = /\\u\w{4}|\\.|\w[\w+/-]*/g;
/** A line of indented JSON that ends in a string. */
const JSON_LINE = /^( *(?:"(?:[^"\\]|\\.)*": )?")(.*)(",?)$/s;
/** A patch's line keeps its sign. */
const TEXT_LINE = /^([ +-]?)(.*)()$/s;

const maskWords = (text: string, isMasked: (word: string) => boolean) =>
  text.replace(WORDS, (word) => (isMasked(word) ? MASK : word));

/** Plain hex is left alone, since the state's own ids and hashes are written in it. */
const looksRandom = (word: string) =>
  word.split(/[+/-]/).some((part) => /[a-z\d]{16}/i.test(part) && /\d/.test(part) && !/^[\da-f]+$/.test(part));

/** Masks the long words of a line's text, or all of the text if it has none. */
function maskMore(path: string, line: string): string {
  return line.replace(path.endsWith(".json") ? JSON_LINE : TEXT_LINE, (_, start: string, text: string, end: string) => {
    const masked = maskWords(text, (word) => word.length >= LONG_WORD);
    return start + (masked === text ? MASK : masked) + end;
  });
}

/** The words that push protection has refused. They are remembered, so that later writes are taken at the first try. */
export class RefusedStrings {
  private readonly words = new Set<string>();

  maskKnown({ files }: StateDraft): void {
    if (this.words.size === 0) return;
    for (const [path, text] of files) files.set(path, text && maskWords(text, (word) => this.words.has(word)));
  }

  /** Masks what was refused in `commit`, which was made from the draft. False if that changes nothing. */
  maskRefused(draft: StateDraft, commit: string, { places }: SecretRefusal): boolean {
    const sent = new Map(draft.files);
    for (const [path, text] of sent) {
      const own = places.filter((place) => place.path === path && commit.startsWith(place.commit));
      if (text === null || (places.length > 0 && own.length === 0)) continue;
      const isAnywhere = own.every(({ line }) => line === null);
      const lines = text.split("\n").map((line, index) => {
        if (!isAnywhere && !own.some((place) => place.line === index + 1)) return line;
        const random = line.match(WORDS)?.filter(looksRandom) ?? [];
        for (const word of random) this.words.add(word);
        return isAnywhere || random.length > 0 ? line : maskMore(path, line);
      });
      draft.files.set(path, lines.join("\n"));
    }
    this.maskKnown(draft);
    if ([...sent].every(([path, text]) => draft.files.get(path) === text)) return false;

    for (const [id, run] of draft.runs) {
      const masked = runSchema.parse(JSON.parse(draft.files.get(runPath(id)) ?? ""));
      for (const copy of [run, masked]) addNotice(copy, MASKED_NOTICE);
      draft.putDocument(runPath(id), masked);
    }
    return true;
  }
}
