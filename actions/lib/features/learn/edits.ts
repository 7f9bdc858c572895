import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../base/failure.js";
import type { Git } from "../../git/git.js";
import { readThroughLinks } from "../../git/linked-files.js";
import { printable } from "../../report/escape.js";
import { PROFILES_DIR } from "../../run/names.js";
import type { Host } from "../../runtime/host.js";
import { similarity, termsOf } from "../memory/relevance.js";
import { parseProfile, profileNameOf, profilePath } from "../profiles/profiles.js";
import type { Proposals } from "./agent.js";
import type { Bookmark } from "./bookmark.js";
import { lessonFileText, LESSONS_DIR, lessonsIn, type LessonFile } from "./lessons.js";
import type { StudiedRun } from "./survey.js";
import type { ProposedChange } from "./wording.js";

/** The lessons and profiles as they would be if the open proposal were merged, and the changes that people rejected. */
export interface Library {
  lessons: LessonFile[];
  /** Each profile's text by name. A built-in profile is included unless the repository has its own of that name. */
  profiles: Map<string, string>;
  /** Files that a person has changed, which a new commit on the proposal's branch would overwrite. */
  locked: Set<string>;
  /** Every path that is in use. */
  paths: string[];
  turnedDown: Bookmark["past"];
}

export const lessonName = (path: string) => basename(path).replace(/\.md$/i, "");

const textOf = (bytes: Buffer | undefined) => new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");

async function filesAt(git: Git, commit: string): Promise<Map<string, Buffer>> {
  const folders = await Promise.all([LESSONS_DIR, PROFILES_DIR].map((name) => readThroughLinks(git, commit, name)));
  return new Map(folders.flatMap((files) => [...files]));
}

async function builtInProfiles(packageRoot: string): Promise<[string, string][]> {
  const folder = join(packageRoot, "agents", "profiles");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".md"));
  return Promise.all(names.map(async (name) => [lessonName(name), textOf(await readFile(join(folder, name)))]));
}

/** `tip` is the tip of the open proposal's branch, if there is one. */
export async function readLibrary(
  host: Pick<Host, "repo" | "machine" | "log">,
  bookmark: Bookmark,
  base: string,
  tip: string | null,
): Promise<Library> {
  const files = await filesAt(host.repo.git, base);
  const locked = new Set<string>();
  const open = bookmark.proposal?.changes ?? [];
  if (tip !== null) {
    const onBranch = await filesAt(host.repo.git, tip);
    for (const path of new Set([...files.keys(), ...onBranch.keys(), ...open.map((change) => change.path)])) {
      const own = open.findLast((change) => change.path === path);
      const [merged, proposed] = [files.get(path), onBranch.get(path)];
      const isUntouched = own
        ? own.blob === (await host.repo.git.resolve(`${tip}:${path}`))
        : merged && proposed?.equals(merged);
      if (!isUntouched) locked.add(path);
      if (proposed && (own || !merged)) files.set(path, proposed);
    }
  }

  const { lessons, problems } = lessonsIn(files);
  for (const problem of problems) host.log.warn(problem);
  const ownProfiles = [...files]
    .filter(([path]) => profileNameOf(path) !== null)
    .map(([path, bytes]) => [lessonName(path), textOf(bytes)] as const);
  return {
    lessons,
    profiles: new Map([...(await builtInProfiles(host.machine.packageRoot)), ...ownProfiles]),
    locked,
    paths: [...files.keys()],
    turnedDown: [...bookmark.past, ...open].filter(({ path, text }) => !textOf(files.get(path)).includes(text)),
  };
}

export interface Edit extends ProposedChange {
  /** The whole file afterwards. */
  content: string;
}

interface EditContext {
  library: Library;
  shown: StudiedRun[];
  minRuns: number;
}

const SAME_PROPOSAL = 0.6;

/** Whether two texts are the same, apart from light rewording. */
function saysTheSame(one: string, other: string): boolean {
  return one === other || similarity(termsOf(one), termsOf(other)) >= SAME_PROPOSAL;
}

/** The edit, or the reason to refuse it. */
function lessonEdit(lesson: Proposals["lessons"][number], { lessons, turnedDown }: Library): Edit | string {
  const path = `${LESSONS_DIR}/${lesson.name}.md`;
  const text = printable(lesson.text);
  const earlier = lessons.find((other) => other.path === path);
  if (!earlier && turnedDown.some((other) => other.path === path)) return "People turned down a lesson of that name.";
  const duplicate = lessons.find((other) => other !== earlier && saysTheSame(other.text, text));
  if (duplicate) return `The lesson ${lessonName(duplicate.path)} says that already.`;
  if (earlier?.text === text && String([earlier.paths, earlier.roles]) === String([lesson.paths, lesson.roles])) {
    return "That lesson exists, just so.";
  }
  const runs = [...new Set([...(earlier?.runs ?? []), ...lesson.runs])].slice(-50);
  return {
    path,
    text,
    runs: [...new Set(lesson.runs)],
    reason: lesson.reason,
    content: lessonFileText({ ...lesson, text, runs }),
  };
}

/** The edit, or the reason to refuse it. */
function profileEdit(change: Proposals["profiles"][number], { profiles }: Library): Edit | string {
  const before = profiles.get(change.name);
  if (before === undefined) return `There is no such profile. There are: ${[...profiles.keys()].join(", ")}.`;
  const text = printable(change.new);
  if (before.includes(text)) return "The profile says that already.";
  if (change.old !== "" && before.split(change.old).length !== 2) return "`old` must be in the profile exactly once.";
  const content = change.old === "" ? `${before.trimEnd()}\n\n${text}\n` : before.replace(change.old, () => text);
  try {
    parseProfile(change.name, Buffer.from(content));
  } catch (error) {
    return `The profile would no longer load. ${messageOf(error)}`;
  }
  return { path: profilePath(change.name), text, runs: [...new Set(change.runs)], reason: change.reason, content };
}

function objectionTo(
  { path, text, runs }: Edit,
  others: Edit[],
  { library, shown, minRuns }: EditContext,
): string | null {
  const cited = shown.filter(({ run }) => runs.includes(run.issue_id));
  const unknown = runs.filter((id) => !cited.some(({ run }) => run.issue_id === id));
  if (unknown.length > 0) return `It cites runs that you were not shown: ${unknown.join(", ")}.`;
  if (cited.length < minRuns) return `It must cite at least ${minRuns} runs.`;
  if (!cited.some(({ isNew }) => isNew)) return "It cites no new run.";
  if (library.turnedDown.some((other) => saysTheSame(other.text, text))) return "People turned that down.";
  if (library.locked.has(path)) return "A person has changed that file since the open pull request began. Leave it.";
  if (library.paths.some((other) => other !== path && other.toLowerCase() === path.toLowerCase())) {
    return "A file has that name in other capitals. Choose another name.";
  }
  if (others.some((other) => other.path === path || saysTheSame(other.text, text))) {
    return "Another of your proposals has that name, or says the same. Make them one.";
  }
  return null;
}

/** Turns the acceptable proposals into file edits, and gives a reason for each of the others. */
export function checkProposals(
  { lessons, profiles }: Proposals,
  context: EditContext,
): { edits: Edit[]; objections: string[] } {
  const edits: Edit[] = [];
  const objections: string[] = [];
  for (const { name, edit } of [
    ...lessons.map((lesson) => ({ name: lesson.name, edit: lessonEdit(lesson, context.library) })),
    ...profiles.map((change) => ({ name: change.name, edit: profileEdit(change, context.library) })),
  ]) {
    const objection = typeof edit === "string" ? edit : objectionTo(edit, edits, context);
    if (objection !== null) objections.push(`${name}: ${objection}`);
    else if (typeof edit !== "string") edits.push(edit);
  }
  return { edits, objections };
}
