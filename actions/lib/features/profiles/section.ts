// Which profiles one conversation is told: the whole repository's, and those of the files that it is about.
import { placesIn } from "../../agent/code/mentions.js";
import { quote } from "../../agent/prompt-text.js";
import { joinSections } from "../../agent/roles/sections.js";
import { someOf } from "../../base/text.js";
import { projectOf } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import { changesBetween } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { typeOf } from "../../run/analysis.js";
import { textOf } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { commandsOf, liveTasks } from "../../run/tasks.js";
import type { ConversationInfo } from "../../runtime/tracer.js";
import { filesUnder, pathsOf, profilesFor, wholeRepositoryProfile, type ProfileSets, type Share } from "./choose.js";
import type { Profile } from "./profiles.js";

/** Every call of the conversation pays for each of them. */
const MOST_PROFILES = 4;

const LINK = /\bhttps?:\/\/\S+/g;
/** Paths in other scripts are found among the tracked files. Here they would run into prose that has no spaces. */
const WORD = /[\w@./-]{1,300}/g;
const FILE = /\w\.[a-z]\w*$/;
/** Such as Node.js, which is no file. */
const PRODUCT = /^[A-Z][a-z]+\.js$/;

/** The files that a text names: tracked ones, those in a folder that it names, and new ones. */
export function filesNamedIn(text: string, tracked: string[], sets: ProfileSets): string[] {
  const folders = new Set(tracked.flatMap(foldersAbove));
  const words = [...new Set(text.replace(LINK, " ").match(WORD))];
  const known = placesIn([text, ...words].join("\n"), tracked).map(({ path }) => path);
  const paths = words.map((word) => word.replace(/^\.\/|\.+$/g, ""));
  const named = paths.filter((path) => path.includes("/") && folders.has(path.replace(/\/$/, "")));
  // With no folder, only a profile's pattern can tell the file `a.py` from the call `a.run`.
  const hasProfile = pathMatcher([...sets.repository, ...sets.built_in].flatMap((profile) => profile.paths));
  const fresh = paths
    .filter((path) => FILE.test(path) && !PRODUCT.test(path) && !known.some((file) => isEndOf(path, file)))
    .filter((path) => path.includes("/") || hasProfile(path));
  return [...new Set([...known, ...filesUnder(named, tracked), ...fresh])];
}

const isEndOf = (end: string, path: string) => `/${path}`.endsWith(`/${end}`);

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

async function changedFiles(git: Git, from: string, to: string): Promise<string[]> {
  return (await changesBetween(git, from, to)).map(({ path }) => path);
}

/** What the fixer was sent back about, where that names a file. */
function filesToFix({ fix, review_feedback: findings, follow }: Run, tracked: string[]): string[] {
  if (fix?.cause === "review")
    return filesUnder(
      findings.map(({ file }) => file.replace(/:\d.*/, "")),
      tracked,
    );
  if (fix?.cause !== "request") return fix?.conflicts ?? [];
  const asks = follow.current?.asks ?? [];
  return asks.flatMap((ask) =>
    ask.thread ? [ask.thread.file] : placesIn(textOf(ask), tracked).map(({ path }) => path),
  );
}

/** Lists of the files that a conversation may be about, the surest first. */
async function filesConcerned(
  git: Git,
  sets: ProfileSets,
  run: Run,
  info: ConversationInfo,
  tracked: string[],
): Promise<string[][]> {
  const scope = filesUnder(run.analysis?.scope.modules ?? [], tracked);
  if (info.role === "analyst" || info.role === "planner") return [scope];

  const task = run.tasks.find(({ task_id, status }) => task_id === info.taskId && status !== "completed");
  if (info.role !== "executor" || !task) {
    const changed = await changedFiles(git, run.base_commit, info.commit);
    return [info.role === "executor" ? filesToFix(run, tracked) : [], changed, scope];
  }
  const drafted = task.draft_commit ? await changedFiles(git, `${task.draft_commit}^`, task.draft_commit) : [];
  const named = filesNamedIn([task.title, ...task.inputs].join("\n"), tracked, sets);
  const criteria = task.acceptance_criteria;
  const checked = [...criteria.map(({ description }) => description), ...commandsOf(criteria)];
  // A plan's only task does all that the analyst named.
  const own = [...named, ...drafted, ...(liveTasks(run).length === 1 ? scope : [])];
  return [own, filesNamedIn(checked.join("\n"), tracked, sets)];
}

interface ProfileParts {
  git: Git;
  config: Config;
  profiles: () => Promise<ProfileSets>;
}

/** `tracked` is every path of the conversation's commit. Where its files have no profile, it gets the run's. */
export async function profileSection(
  { git, config, profiles }: ProfileParts,
  run: Run,
  info: ConversationInfo,
  tracked: string[],
): Promise<string> {
  const sets = await profiles();
  // A built-in profile says how to write code, which only an executor that changes code needs.
  const writesCode = info.role === "executor" && typeOf(run) === "DEV";
  if (!writesCode && sets.repository.length === 0) return "";

  const isConfigured = Boolean(projectOf(config.projects, run)?.profile);
  const lists = isConfigured ? [] : await filesConcerned(git, sets, run, info, tracked);
  const found = lists.map((files) => profilesFor(sets, [...new Set(files)])).find((shares) => shares.length > 0);
  const shares = found ?? runsOwn(sets, run);
  const whole = isConfigured ? undefined : wholeRepositoryProfile(sets);
  const isAlone = !whole && shares.length === 1;
  const forAll = ({ text }: Profile) => quote("How to work here (the profile)", [text]);
  const forSome = ({ profile, files }: Share) =>
    quote("How to work on some of the files (a profile)", [{ exact: `For ${someOf(files)}:` }, profile.text]);
  const narrower = shares
    .filter(({ source, profile }) => (source === "repository" ? profile.name !== whole?.name : writesCode))
    .map((share) => (isAlone ? forAll(share.profile) : forSome(share)));
  return joinSections([...(whole ? [forAll(whole)] : []), ...narrower].slice(0, MOST_PROFILES));
}

function runsOwn(sets: ProfileSets, { profile: own }: Run): Share[] {
  const profile = own && sets[own.source].find(({ name }) => name === own.name);
  return profile ? [{ source: own.source, profile, files: pathsOf(sets, profile) }] : [];
}
