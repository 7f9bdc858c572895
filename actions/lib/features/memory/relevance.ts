import { pathMatcher } from "../../git/path-patterns.js";

/** Words that say nothing about a subject. With few items, rarity alone cannot tell them from meaningful words. */
const STOP_WORDS = new Set(
  `about add after all also always an and any are as at be because been before but by can change could did do does each
  file fix for from get had has have how if in instead into is it its just keep make may more must need never new no not
  now of on one only or other our out over same should so some such than that the their them then there these they this
  those to too up use used uses using was we were what when where which while who why will with without would you your
  一个 不要 为了 使用 修复 修改 可以 因为 如果 应该 我们 所以 文件 添加 这个 问题 需要`.split(/\s+/),
);

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])+`, "gu");
const IDENTIFIER_BOUNDARY = /_+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** Enough to make `cache`, `caches`, `cached` and `caching` one term. */
function stem(word: string): string {
  return word
    .replace(/(?<=..)ie[sd]$/, "y")
    .replace(/(?<=..[^s])s$/, "")
    .replace(/(?<=...)(ing|ed|e)$/, "");
}

/** Chinese and Japanese have no spaces, so each pair of neighbours stands for a word. */
function pairsIn(run: string): string[] {
  const chars = [...run];
  return chars.length === 1 ? chars : chars.slice(1).map((char, index) => `${chars[index]}${char}`);
}

/** An identifier counts whole and by its parts, so `retryDelay` matches both `retry_delay` and "the retry delay". */
function partsOf(word: string): string[] {
  const parts = /^[a-z]+$/.test(word) ? [word] : word.split(IDENTIFIER_BOUNDARY);
  const all = parts.length > 1 ? [parts.join(""), ...parts] : parts;
  return all.filter((part) => part.length > 1).map((part) => part.toLowerCase());
}

/** The stemmed words by which texts are compared. */
export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  for (const [word, unspaced] of text.normalize("NFKC").matchAll(WORD)) {
    for (const term of unspaced ? pairsIn(word) : partsOf(word)) if (!STOP_WORDS.has(term)) terms.add(stem(term));
  }
  return terms;
}

/** The share of their terms that two texts have in common, from 0 to 1. */
export function similarity(one: Set<string>, other: Set<string>): number {
  let shared = 0;
  for (const term of one) if (other.has(term)) shared++;
  return shared === 0 ? 0 : shared / (one.size + other.size - shared);
}

/** Matching slows steeply with each wildcard, and a model may have written the pattern. */
const MOST_WILDCARDS = 4;

/** A file, a folder or a pattern. */
interface Place {
  path: string;
  /** The folders before the first wildcard. */
  fixed: string[];
  matches: ((path: string) => boolean) | null;
}

export function placeOf(written: string): Place {
  const parts = written
    .trim()
    .replace(/(:\d+)+(-\d+)?$/, "")
    .split(/[/\\]/)
    .filter((part) => part !== "" && part !== ".");
  const path = parts.join("/");
  const wild = parts.findIndex((part) => /[*?{]/.test(part));
  if (wild === -1) return { path, fixed: parts, matches: null };
  const isSimple = (path.match(/\*+|[{(]/g) ?? []).length <= MOST_WILDCARDS;
  return { path, fixed: parts.slice(0, wild), matches: isSimple ? pathMatcher([path]) : () => false };
}

function covers(outer: Place, inner: Place): boolean {
  return outer.matches ? outer.matches(inner.path) : inner.path.startsWith(`${outer.path}/`);
}

/** 1 for the same place, less the further one lies inside the other, and 0 for places that are apart. */
export function closeness(one: Place, other: Place): number {
  if (one.path === "" || other.path === "") return 0;
  if (one.path === other.path) return 1;
  if (!covers(one, other) && !covers(other, one)) return 0;
  return 1 / (2 + 2 * Math.abs(one.fixed.length - other.fixed.length));
}

/** What a piece of work or of knowledge is about. */
export interface Subject {
  text: string;
  /** Paths of files or folders, or patterns. */
  files: string[];
}

/** A subject with this few terms is a search query, in which every term matters. */
const FEW_TERMS = 3;
/** A term shows no relevance once it occurs in more items than both of these limits. */
const COMMON = { items: 5, share: 0.25 };
/** An item whose word score is below this share of the best score is noise. */
const LEAST_SHARE = 0.3;

const rarity = (count: number, all: number) => Math.log(1 + all / count);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** A file that few items name scores more than one that all name. An item that names few files also scores more. */
function fileScores(items: Subject[], subject: Subject): number[] {
  const wanted = [...new Set(subject.files)].map(placeOf);
  const known = new Map<string, { place: Place; near: number }[]>();
  const neighboursOf = (file: string) => {
    const own = placeOf(file);
    return wanted.map((place) => ({ place, near: closeness(own, place) })).filter(({ near }) => near > 0);
  };

  const itemCounts = new Map<Place, number>();
  const matches = items.map(({ files }) => {
    const best = new Map<Place, number>();
    for (const file of files) {
      if (!known.has(file)) known.set(file, neighboursOf(file));
      for (const { place, near } of known.get(file)!) best.set(place, Math.max(near, best.get(place) ?? 0));
    }
    for (const place of best.keys()) itemCounts.set(place, (itemCounts.get(place) ?? 0) + 1);
    return { best: [...best], focus: 1 / Math.log2(4 + files.length) };
  });
  return matches.map(
    ({ best, focus }) => focus * sum(best.map(([place, near]) => near * rarity(itemCounts.get(place)!, items.length))),
  );
}

/** Finding the terms is most of the work, so they are cached for items that are ranked again. */
const termCache = new WeakMap<Subject, Set<string>>();

function cachedTerms(item: Subject): Set<string> {
  const names = item.files.map((file) => file.split("/").at(-1)?.split(".")[0]);
  if (!termCache.has(item)) termCache.set(item, termsOf([item.text, ...names].join(" ")));
  return termCache.get(item)!;
}

function wordScores(items: Subject[], subject: Subject): { score: number; suffices: boolean }[] {
  const wanted = termsOf(subject.text);
  const itemCounts = new Map<string, number>();
  const matches = items.map((item) => {
    const own = cachedTerms(item);
    const shared = [...own].filter((term) => wanted.has(term));
    for (const term of shared) itemCounts.set(term, (itemCounts.get(term) ?? 0) + 1);
    return { shared, size: Math.min(own.size, wanted.size) };
  });

  const mostItems = wanted.size <= FEW_TERMS ? Infinity : Math.max(COMMON.items, COMMON.share * items.length);
  return matches.map(({ shared, size }) => {
    const counts = shared.map((term) => itemCounts.get(term)!);
    // The longer both texts are, the more words they share by chance.
    const needed = size <= FEW_TERMS ? 1 : size <= 20 ? 2 : 3;
    return {
      score: sum(counts.map((count) => rarity(count, items.length))),
      suffices: counts.filter((count) => count <= mostItems).length >= needed,
    };
  });
}

/**
 * The items that are relevant to `subject`, the most relevant first. A file in common outweighs any number of words in
 * common, and items with equal scores keep their order.
 */
export function relevant<T>(items: readonly T[], subjectOf: (item: T) => Subject, subject: Subject): T[] {
  const subjects = items.map(subjectOf);
  const files = fileScores(subjects, subject);
  const words = wordScores(subjects, subject);
  const least = LEAST_SHARE * words.reduce((best, { score }) => Math.max(best, score), 0);
  return items
    .map((item, index) => ({ item, byFiles: files[index]!, byWords: words[index]! }))
    .filter(({ byFiles, byWords }) => byFiles > 0 || (byWords.suffices && byWords.score >= least))
    .sort((a, b) => b.byFiles - a.byFiles || b.byWords.score - a.byWords.score)
    .map(({ item }) => item);
}
