import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { readThroughLinks } from "../../git/linked-files.js";
import { LESSONS_DIR, lessonsIn, type LessonFile } from "../../memory/lessons.js";
import { profileNameOf } from "../../memory/profiles.js";
import { PROFILES_DIR } from "../../run/names.js";
import type { Host } from "../host/host.js";
import type { Bookmark } from "./bookmark.js";

/** The lessons and profiles as they would be if the open proposal were merged, and what people said no to. */
export interface Library {
  lessons: LessonFile[];
  /** By name. A built-in one stands where the repository has none. */
  profiles: Map<string, string>;
  /** Files that a commit on the proposal's branch would take from a person. */
  locked: Set<string>;
  /** Every path that is in use. */
  paths: string[];
  turnedDown: Bookmark["past"];
}

export const nameOf = (path: string) => basename(path).replace(/\.md$/i, "");

const textOf = (bytes: Buffer | undefined) => new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");

async function filesAt({ git }: Host, commit: string): Promise<Map<string, Buffer>> {
  const folders = await Promise.all([LESSONS_DIR, PROFILES_DIR].map((name) => readThroughLinks(git, commit, name)));
  return new Map(folders.flatMap((files) => [...files]));
}

async function builtInProfiles({ packageRoot }: Host): Promise<[string, string][]> {
  const folder = join(packageRoot, "agents", "profiles");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".md"));
  return Promise.all(names.map(async (name) => [nameOf(name), textOf(await readFile(join(folder, name)))]));
}

/** `tip` is that of the open proposal's branch. */
export async function readLibrary(host: Host, bookmark: Bookmark, base: string, tip: string | null): Promise<Library> {
  const files = await filesAt(host, base);
  const locked = new Set<string>();
  const open = bookmark.proposal?.changes ?? [];
  if (tip !== null) {
    const onBranch = await filesAt(host, tip);
    for (const path of new Set([...files.keys(), ...onBranch.keys(), ...open.map((change) => change.path)])) {
      const own = open.findLast((change) => change.path === path);
      const [merged, proposed] = [files.get(path), onBranch.get(path)];
      const isUntouched = own
        ? own.blob === (await host.git.resolve(`${tip}:${path}`))
        : merged && proposed?.equals(merged);
      if (!isUntouched) locked.add(path);
      if (proposed && (own || !merged)) files.set(path, proposed);
    }
  }

  const { lessons, problems } = lessonsIn(files);
  for (const problem of problems) host.log.warn(problem);
  const ownProfiles = [...files]
    .filter(([path]) => profileNameOf(path) !== null)
    .map(([path, bytes]) => [nameOf(path), textOf(bytes)] as const);
  return {
    lessons,
    profiles: new Map([...(await builtInProfiles(host)), ...ownProfiles]),
    locked,
    paths: [...files.keys()],
    turnedDown: [...bookmark.past, ...open].filter(({ path, text }) => !textOf(files.get(path)).includes(text)),
  };
}
