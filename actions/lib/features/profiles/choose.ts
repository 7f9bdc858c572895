import { quote } from "../../agent/prompt-text.js";
import { Failure } from "../../base/failure.js";
import { projectOf } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import type { Git } from "../../git/git.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { typeOf } from "../../run/analysis.js";
import type { Role } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import { builtInProfiles, guidancePaths, profilePath, repositoryProfiles, type Profile } from "./profiles.js";

export interface ProfileSets {
  repository: Profile[];
  built_in: Profile[];
}

interface ChosenProfile {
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

function repositoryProfileFor({ repository, built_in }: ProfileSets, files: string[]): Profile | undefined {
  // With no `paths`, python.md is for Python, and web.md for a folder called web.
  const withPaths = repository.map((profile) => {
    const implied = built_in.find(isNamed(profile.name))?.paths ?? [`${profile.name}/`];
    return profile.paths.length > 0 ? profile : { ...profile, paths: implied };
  });
  const isForLanguage = ({ name }: Profile) => Boolean(built_in.find(isNamed(name))?.paths.length);
  const unscoped = repository.filter((profile) => profile.paths.length === 0 && !isForLanguage(profile));
  return (
    bestFor(withPaths, files) ?? unscoped.find(({ name }) => CATCH_ALL.includes(name.toLowerCase())) ?? unscoped[0]
  );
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

/** The files that the analyst named, or else the project's files, or else every tracked file. */
async function filesInScope(git: Git, run: Run, projectPaths: string[]): Promise<string[]> {
  const tracked = await git.listFiles(run.base_commit);
  const scope = (run.analysis?.scope.modules ?? []).flatMap((module) => {
    const path = module.replace(/^\.?\/|\/$/g, "");
    const inside = tracked.filter((file) => file.startsWith(`${path}/`));
    return inside.length > 0 ? inside : /[./]\w/.test(path) ? [path] : [];
  });
  return [scope, tracked.filter(pathMatcher(projectPaths))].find((files) => files.length > 0) ?? tracked;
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
    : profileFor(sets, await filesInScope(git, run, project?.paths ?? []));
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

/** A built-in profile says how to write code, which only an executor that changes code needs. */
export async function profileSection(profiles: () => Promise<ProfileSets>, run: Run, role: Role): Promise<string> {
  const { profile } = run;
  const writesCode = role === "executor" && typeOf(run) === "DEV";
  if (profile === null || (profile.source === "built_in" && !writesCode)) return "";
  const text = (await profiles())[profile.source].find(({ name }) => name === profile.name)?.text;
  return quote("How to work here (the profile)", [text ?? ""]);
}
