import { closeness, placeOf, type Place } from "./closeness.js";
import { termsOf } from "./terms.js";

/** What a piece of work or of knowledge is about. */
export interface Subject {
  text: string;
  /** Paths of files or folders, or patterns. */
  files: string[];
}

/** A subject of so few terms is a search, in which each of them is meant. */
const FEW_TERMS = 3;
/** A term is no sign of relevance once it is in more items than both of these. */
const COMMON = { items: 5, share: 0.25 };
/** Of the best match by words. What has less is noise beside it. */
const LEAST_SHARE = 0.3;

const rarity = (holders: number, all: number) => Math.log(1 + all / holders);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** A file that few items name counts for more than one that all do, and so does an item that names few. */
function fileScores(items: Subject[], subject: Subject): number[] {
  const wanted = [...new Set(subject.files)].map(placeOf);
  const known = new Map<string, { place: Place; near: number }[]>();
  const neighboursOf = (file: string) => {
    const own = placeOf(file);
    return wanted.map((place) => ({ place, near: closeness(own, place) })).filter(({ near }) => near > 0);
  };

  const holders = new Map<Place, number>();
  const matches = items.map(({ files }) => {
    const best = new Map<Place, number>();
    for (const file of files) {
      if (!known.has(file)) known.set(file, neighboursOf(file));
      for (const { place, near } of known.get(file)!) best.set(place, Math.max(near, best.get(place) ?? 0));
    }
    for (const place of best.keys()) holders.set(place, (holders.get(place) ?? 0) + 1);
    return { best: [...best], focus: 1 / Math.log2(4 + files.length) };
  });
  return matches.map(
    ({ best, focus }) => focus * sum(best.map(([place, near]) => near * rarity(holders.get(place)!, items.length))),
  );
}

/** Finding the terms is most of the work, so an item that is ranked again keeps its own. */
const knownTerms = new WeakMap<Subject, Set<string>>();

function ownTerms(item: Subject): Set<string> {
  const names = item.files.map((file) => file.split("/").at(-1)?.split(".")[0]);
  if (!knownTerms.has(item)) knownTerms.set(item, termsOf([item.text, ...names].join(" ")));
  return knownTerms.get(item)!;
}

function wordScores(items: Subject[], subject: Subject): { score: number; suffices: boolean }[] {
  const wanted = termsOf(subject.text);
  const holders = new Map<string, number>();
  const matches = items.map((item) => {
    const own = ownTerms(item);
    const shared = [...own].filter((term) => wanted.has(term));
    for (const term of shared) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { shared, size: Math.min(own.size, wanted.size) };
  });

  const mostHolders = wanted.size <= FEW_TERMS ? Infinity : Math.max(COMMON.items, COMMON.share * items.length);
  return matches.map(({ shared, size }) => {
    const counts = shared.map((term) => holders.get(term)!);
    // The longer both texts are, the more words they share by chance.
    const needed = size <= FEW_TERMS ? 1 : size <= 20 ? 2 : 3;
    return {
      score: sum(counts.map((count) => rarity(count, items.length))),
      suffices: counts.filter((count) => count <= mostHolders).length >= needed,
    };
  });
}

/**
 * The items that bear on `subject`, the most relevant first. Those that do not are left out. Any file in common
 * outweighs every word in common, and items that are equal keep their order.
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
