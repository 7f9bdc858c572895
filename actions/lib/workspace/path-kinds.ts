import { pathMatcher } from "../git/path-patterns.js";
import { ECOSYSTEMS } from "./ecosystems/all.js";

const LOCK_FILES = ["*.lock", "*.lockb", ...ECOSYSTEMS.flatMap(({ lockFiles = [] }) => lockFiles)];

/**
 * Makefiles and CMake's lists change with the source, so they are part of a setup's key only if that setup runs them.
 */
const MANIFESTS = [
  ...LOCK_FILES,
  ...ECOSYSTEMS.flatMap(({ manifests, inputs, isLastResort }) => (isLastResort ? inputs : [...manifests, ...inputs])),
  ...["Gemfile", "composer.json", ".tool-versions"],
];

const DEPENDENCIES = ["vendor", ...ECOSYSTEMS.flatMap(({ dependencies = [] }) => dependencies)];

/** Never committed, whether or not the repository ignores it. */
export const NEVER_COMMITTED = [...ECOSYSTEMS.flatMap(({ neverCommitted = [] }) => neverCommitted), ".DS_Store"];

export const isManifest = pathMatcher(MANIFESTS);
export const isNeverCommitted = pathMatcher(NEVER_COMMITTED);
export const isDependency = pathMatcher([...DEPENDENCIES, ...LOCK_FILES]);

/** Matches the files that installing a package is meant to change. */
export const recordsDependencies = pathMatcher([...MANIFESTS, "vendor/", "**/.yarn/cache/"]);
