import type { Config } from "../../config/schema.js";
import { recentCommits, type PastCommit } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import type { Host } from "../../runtime/host.js";
import { commitRulesIn, maySetCommitRules } from "./commit-lint.js";
import { PLAIN, PREFIXES, type Convention, type Style } from "./subject.js";

/** How many of the base's latest commits are read. */
const RECENT_COMMITS = 50;
const FEWEST_SUBJECTS = 3;
/** The shares of subjects at which a trait counts as usual, and as required. */
const USUAL_SHARE = 0.6;
const REQUIRED_SHARE = 0.9;

/** Git and bots write subjects their own way, whatever the repository's convention is. */
const isWrittenByPerson = ({ subject, author }: PastCommit) =>
  !author.endsWith("[bot]") && !/^(Merge |Revert "|fixup! |squash! |Initial commit$|v?\d+\.\d+\.\d+)/.test(subject);

function parse(subject: string) {
  for (const [style, prefix] of Object.entries(PREFIXES)) {
    const match = prefix.exec(subject);
    if (match === null) continue;
    const { type, scope, shortcode } = match.groups ?? {};
    return { style: style as Style, words: subject.slice(match[0].length), type, scope, shortcode };
  }
  return { style: "plain" as const, words: subject, type: undefined, scope: undefined, shortcode: undefined };
}

function commonestFirst<T>(items: T[]): T[] {
  const count = (item: T) => items.filter((other) => other === item).length;
  return [...new Set(items)].sort((a, b) => count(b) - count(a));
}

/** What most of the recent subjects have in common. With `given`, only those of that style are studied. */
export function habitsOf(commits: PastCommit[], given?: Style): Partial<Convention> {
  const all = commits.filter(isWrittenByPerson).map(({ subject }) => parse(subject));
  const [commonest = "plain"] = commonestFirst(all.map(({ style }) => style));
  const style = given ?? commonest;
  const alike = all.filter((subject) => subject.style === style);
  if (alike.length < FEWEST_SUBJECTS || (given === undefined && alike.length < all.length * USUAL_SHARE)) return {};
  // Some repositories mark their chores with `build:` or `docs:`, and write a plain sentence for a change of source.
  const marksOnlyChores = style === "conventional" && !alike.some(({ type }) => type === "feat" || type === "fix");
  if (given === undefined && marksOnlyChores && all.some((subject) => subject.style === "plain")) return {};

  const share = (holds: (subject: (typeof alike)[number]) => unknown) => alike.filter(holds).length / alike.length;
  const isLower = share(({ words }) => /^\p{Ll}/u.test(words)) >= USUAL_SHARE;
  const isUpper = share(({ words }) => /^\p{Lu}/u.test(words)) >= USUAL_SHARE;
  return {
    style,
    letterCase: isLower ? "lower" : isUpper ? "upper" : "kept",
    scopes: commonestFirst(alike.flatMap(({ scope }) => scope ?? [])),
    needsScope: share(({ scope }) => scope) >= REQUIRED_SHARE,
    shortcodes: share(({ shortcode }) => shortcode) >= USUAL_SHARE,
  };
}

const LONGEST_FILE = 200_000;

async function linterFiles(git: Git, commit: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const path of (await git.listFiles(commit)).filter(maySetCommitRules)) {
    const bytes = await git.readFile(commit, path);
    if (bytes !== null && bytes.length <= LONGEST_FILE) files.set(path, new TextDecoder().decode(bytes));
  }
  return files;
}

/** The config wins over a linter's rules, and those over the habits of the base's history. */
export async function conventionAt(
  host: Pick<Host, "repo" | "github">,
  base: string,
  { commits }: Config,
): Promise<Convention> {
  const rules = commitRulesIn(await linterFiles(host.repo.git, base));
  const chosen = commits.convention === "auto" ? undefined : commits.convention;
  const given = chosen ?? rules.style;
  // A job's clone has no history, and one API request is cheaper than fetching fifty commits.
  const history = await (host.github?.recentCommits(base, RECENT_COMMITS) ??
    recentCommits(host.repo.git, base, RECENT_COMMITS));
  return {
    ...PLAIN,
    ...(given === "conventional" && { letterCase: "lower" }),
    ...(chosen !== "plain" && habitsOf(history, given)),
    ...((chosen === undefined || chosen === (rules.style ?? chosen)) && rules),
    ...(given && { style: given }),
    ...(commits.max_subject_length && { maxSubject: commits.max_subject_length }),
    pattern: commits.subject ?? null,
  };
}
