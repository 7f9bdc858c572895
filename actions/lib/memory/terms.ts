/** Words that say nothing about a subject. Among a few items, rarity cannot tell them from the others. */
const EMPTY_WORDS = new Set(
  `about add after all also always an and any are as at be because been before but by can change could did do does each
  file fix for from get had has have how if in instead into is it its just keep make may more must need never new no not
  now of on one only or other our out over same should so some such than that the their them then there these they this
  those to too up use used uses using was we were what when where which while who why will with without would you your
  一个 不要 为了 使用 修复 修改 可以 因为 如果 应该 我们 所以 文件 添加 这个 问题 需要`.split(/\s+/),
);

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])+`, "gu");
const JOINT = /_+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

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

/** An identifier counts whole and by its parts, so `retryDelay` meets both `retry_delay` and "the retry delay". */
function partsOf(word: string): string[] {
  const parts = /^[a-z]+$/.test(word) ? [word] : word.split(JOINT);
  const all = parts.length > 1 ? [parts.join(""), ...parts] : parts;
  return all.filter((part) => part.length > 1).map((part) => part.toLowerCase());
}

/** What two texts are compared by. */
export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  for (const [word, unspaced] of text.normalize("NFKC").matchAll(WORD)) {
    for (const term of unspaced ? pairsIn(word) : partsOf(word)) if (!EMPTY_WORDS.has(term)) terms.add(stem(term));
  }
  return terms;
}
