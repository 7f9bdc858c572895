import { decodeHTML } from "entities";
import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";

export function render(markdown) {
  return micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
}

export const shownText = (html) => decodeHTML(html.replace(/<[^>]*>/g, ""));
export const tagsIn = (html) => [...html.matchAll(/<(\w+)/g)].map((match) => match[1]);

/** The mentions and references that GitHub would act on: those in text outside code. */
export function liveIn(html) {
  const prose = shownText(html.replace(/<code[^>]*>.*?<\/code>/gs, "\0"));
  return prose.match(/@\w+|(Closes )?#\d+|GH-\d+|\/issues\/\d+/gi) ?? [];
}

const PIECES = [
  ...["@team", "Closes #7", "GH-7", "owner/repo#1", "https://example.com/o/r/issues/7", "www.", "a@b.co"],
  ...["![x](https://example.com/x.png)", "<img src=x>", "</details>", "<!--", "&#64;team", "&commat;", "[^1]"],
  ...[
    "##[error]",
    "::stop::",
    "\x1b[2J",
    "\x1b[31m",
    "\u202e",
    "\u200b",
    "修复登录",
    "$(id)",
    "🙂",
    "```",
    "~~~",
    "1.",
  ],
  ...["\n", "\n\n", "\r", "\t", "    ", "\u00a0", "---", "a", "7", "\\|"],
  ..."`\\|*_[]()<>#@:!-+=&$. ",
];

export const foreignText = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));
export const SEEDED = { seed: 7, numRuns: 400 };
