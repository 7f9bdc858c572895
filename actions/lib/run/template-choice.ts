import type { ChangeType } from "./convention/subject.js";

/** In GitHub's order. */
const FOLDERS = [".github/", "", "docs/"];
const ONE = /^pull_request_template(\.(md|markdown|txt))?$/i;
const ONE_OF_SEVERAL = /^pull_request_template\/(?!readme\.)[^/]+\.(md|markdown|txt)$/i;

const NAMED_FOR: Record<ChangeType, RegExp> = {
  fix: /bug|(?<!hot[_-]?)fix/i,
  feat: /feat|enhance/i,
  docs: /doc/i,
  test: /test/i,
  chore: /chore|mainten/i,
};
const FOR_ANYTHING = /default|general|standard|other|pull_request_template/i;

/** The template that GitHub would offer. Of several: the one named for this kind of change, a general one, the only one. */
export function templateAmong(paths: string[], type: ChangeType): string | null {
  const matching = (name: RegExp) =>
    FOLDERS.flatMap((folder) =>
      paths.filter((path) => path.toLowerCase().startsWith(folder) && name.test(path.slice(folder.length))),
    );
  const several = matching(ONE_OF_SEVERAL);
  const named = (name: RegExp) => several.find((path) => name.test(path.slice(path.lastIndexOf("/"))));
  const only = several.length === 1 ? several[0] : undefined;
  return matching(ONE)[0] ?? named(NAMED_FOR[type]) ?? named(FOR_ANYTHING) ?? only ?? null;
}
