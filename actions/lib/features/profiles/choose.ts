import { Failure } from "../../base/failure.js";
import { projectOf } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import type { Git } from "../../git/git.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { Run } from "../../run/schema.js";
import { builtInProfiles, guidancePaths, profilePath, repositoryProfiles, type Profile } from "./profiles.js";

export interface ProfileSets {
  repository: Profile[];
  built_in: Profile[];
}

export interface ChosenProfile {
  source: keyof ProfileSets;
  profile: Profile;
}

const CATCH_ALL = ["default", "general"];

const isNamed = (name: string) => (profile: Profile) => profile.name.toLowerCase() === name.toLowerCase();

/** The profile whose `paths` match the most files. The first wins a tie. */
function bestFor(profiles: Profile[], files: string[]): Profile | undefined {
  const counts = profiles.map(({ paths }) => files.filter(pathMatcher(paths)).length);
  return profiles[counts.indexOf(Math.max(1, ...counts))];
}

/** With no `paths`, python.md is for Python, and web.md for a folder called web. */
export function pathsOf({ built_in }: ProfileSets, { name, paths }: Profile): string[] {
  return paths.length > 0 ? paths : (built_in.find(isNamed(name))?.paths ?? [`${name}/`]);
}

const isCatchAll = ({ name, paths }: Profile) => paths.length === 0 && CATCH_ALL.includes(name.toLowerCase());

/** It applies beside the narrower ones. */
export const wholeRepositoryProfile = ({ repository }: ProfileSets) => repository.find(isCatchAll);

function repositoryProfileFor(sets: ProfileSets, files: string[]): Profile | undefined {
  const { repository, built_in } = sets;
  const withPaths = repository.map((profile) => ({ ...profile, paths: pathsOf(sets, profile) }));
  const isForLanguage = ({ name }: Profile) => Boolean(built_in.find(isNamed(name))?.paths.length);
  const unscoped = repository.filter((profile) => profile.paths.length === 0 && !isForLanguage(profile));
  return bestFor(withPaths, files) ?? wholeRepositoryProfile(sets) ?? unscoped[0];
}

function preferRepository(own: Profile | undefined, builtIn: Profile | undefined): ChosenProfile | null {
  if (own) return { source: "repository", profile: own };
  return builtIn ? { source: "built_in", profile: builtIn } : null;
}

export function profileNamed(sets: ProfileSets, name: string): ChosenProfile | null {
  return preferRepository(sets.repository.find(isNamed(name)), sets.built_in.find(isNamed(name)));
}

/** The profile for work on `files`: the repository's own if one fits, and otherwise a built-in one. */
export function profileFor(sets: ProfileSets, files: string[]): ChosenProfile | null {
  const { built_in: builtIn } = sets;
  return preferRepository(
    repositoryProfileFor(sets, files),
    bestFor(builtIn, files) ?? builtIn.find(isNamed("general")),
  );
}

/** A profile, and the files that it was chosen for. */
export interface Share extends ChosenProfile {
  files: string[];
}

/** Shares the files out among the profiles that are meant for them, the best fit first. Some files may get none. */
export function profilesFor(sets: ProfileSets, files: string[]): Share[] {
  const chosen = files.length > 0 ? profileFor(sets, files) : null;
  if (chosen === null) return [];
  if (chosen.source === "repository" && isCatchAll(chosen.profile)) return [{ ...chosen, files }];
  const fits = pathMatcher(pathsOf(sets, chosen.profile));
  const [own, rest] = [files.filter(fits), files.filter((file) => !fits(file))];
  return own.length === 0 ? [] : [{ ...chosen, files: own }, ...profilesFor(sets, rest)];
}

/** The files that some paths stand for. A path may be a folder, or a file that is still to be written. */
export function filesUnder(paths: string[], tracked: string[]): string[] {
  return paths.flatMap((written) => {
    const path = written.replace(/^\.?\/|\/$/g, "");
    const inside = tracked.filter((file) => file.startsWith(`${path}/`));
    return inside.length > 0 ? inside : /[./]\w/.test(path) ? [path] : [];
  });
}

/** The profile for the files that the analyst named, or else for the project's files, or else for every tracked file. */
async function profileInScope(git: Git, sets: ProfileSets, run: Run, projectPaths: string[]) {
  const tracked = await git.listFiles(run.base_commit);
  const scope = filesUnder(run.analysis?.scope.modules ?? [], tracked);
  if (scope.length > 0) return profileFor(sets, scope);
  const inProject = tracked.filter(pathMatcher(projectPaths));
  const files = inProject.length > 0 ? inProject : tracked;
  // A profile for a few of the files is a poor guess when the whole repository's has more.
  const [best, ...others] = profilesFor(sets, files);
  const whole = others.find(({ profile }) => profile === wholeRepositoryProfile(sets));
  return best && whole && whole.files.length > best.files.length ? whole : profileFor(sets, files);
}

/** Chooses the run's profile. It refuses the issue if the analyst found that the work lies outside the repository. */
export async function chooseProfile(
  git: Git,
  profiles: () => Promise<ProfileSets>,
  config: Config,
  run: Run,
): Promise<Run["profile"]> {
  const refusal = run.analysis?.scope.refusal;
  if (refusal) {
    throw new Failure(
      "refused",
      `Harness only changes or researches this repository, and this issue asks for neither: ${refusal.replace(/\s+/g, " ")}\n` +
        "If a part of it can be done here, edit the issue to say which.",
    );
  }

  const sets = await profiles();
  const project = projectOf(config.projects, run);
  const chosen = project?.profile
    ? profileNamed(sets, project.profile)
    : await profileInScope(git, sets, run, project?.paths ?? []);
  if (chosen === null && project?.profile) {
    const known = new Set([...sets.repository, ...sets.built_in].map(({ name }) => name));
    throw new Failure(
      "config",
      `The project ${project.name} names the profile ${project.profile}, and there is none. ` +
        `Commit ${profilePath(project.profile)} to the default branch, or name one of: ${[...known].join(", ")}.`,
    );
  }
  return chosen && { name: chosen.profile.name, source: chosen.source };
}

/** The repository's profiles at a commit of its default branch, and the built-in ones. */
export async function profilesAt(git: Git, commit: string, packageRoot: string): Promise<ProfileSets> {
  return {
    repository: await repositoryProfiles(git, commit, await guidancePaths(git, commit)),
    built_in: await builtInProfiles(packageRoot),
  };
}
