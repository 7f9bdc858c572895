import { pathMatcher } from "../git/path-patterns.js";
import type { Profile } from "./profiles.js";

export interface Shelves {
  repository: Profile[];
  built_in: Profile[];
}

export interface Choice {
  source: keyof Shelves;
  profile: Profile;
}

const CATCH_ALL = ["default", "general"];

const isCalled = (name: string) => (profile: Profile) => profile.name.toLowerCase() === name.toLowerCase();

/** The one whose `paths` match the most files. On a tie, the first. */
function bestFor(profiles: Profile[], files: string[]): Profile | undefined {
  const counts = profiles.map(({ paths }) => files.filter(pathMatcher(paths)).length);
  return profiles[counts.indexOf(Math.max(1, ...counts))];
}

function ownFor({ repository, built_in }: Shelves, files: string[]): Profile | undefined {
  // With no `paths`, python.md is for Python, and web.md for a folder called web.
  const aimed = repository.map((profile) => {
    const implied = built_in.find(isCalled(profile.name))?.paths ?? [`${profile.name}/`];
    return profile.paths.length > 0 ? profile : { ...profile, paths: implied };
  });
  const isForLanguage = ({ name }: Profile) => Boolean(built_in.find(isCalled(name))?.paths.length);
  const open = repository.filter((profile) => profile.paths.length === 0 && !isForLanguage(profile));
  return bestFor(aimed, files) ?? open.find(({ name }) => CATCH_ALL.includes(name.toLowerCase())) ?? open[0];
}

function choice(own: Profile | undefined, builtIn: Profile | undefined): Choice | null {
  if (own) return { source: "repository", profile: own };
  return builtIn ? { source: "built_in", profile: builtIn } : null;
}

export function profileCalled(shelves: Shelves, name: string): Choice | null {
  return choice(shelves.repository.find(isCalled(name)), shelves.built_in.find(isCalled(name)));
}

/** The profile for work on `files`: the repository's own if one fits, and otherwise a built-in one. */
export function profileFor(shelves: Shelves, files: string[]): Choice | null {
  const { built_in: builtIn } = shelves;
  return choice(ownFor(shelves, files), bestFor(builtIn, files) ?? builtIn.find(isCalled("general")));
}
