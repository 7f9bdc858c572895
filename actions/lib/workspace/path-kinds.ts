import { pathMatcher } from "../git/path-patterns.js";
import { ECOSYSTEMS } from "./ecosystems/all.js";

const LOCK_FILES = [
  "*.lock",
  "*.lockb",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "go.sum",
  "go.work.sum",
];

/** Makefiles and CMake's lists change with the source. They key only a setup that runs their program. */
const MANIFESTS = [
  ...LOCK_FILES,
  ...ECOSYSTEMS.flatMap(({ manifests, inputs, isLastResort }) => (isLastResort ? inputs : [...manifests, ...inputs])),
  ...["Gemfile", "composer.json", ".tool-versions"],
];

/** What package managers make from manifests alone, so that it serves every commit that has those manifests. */
const DEPENDENCIES = [
  ...["node_modules", ".pnp.*", ".yarn", ".pnpm-store", "**/.husky/_"],
  ...[".venv", "*.egg-info", ".tox", ".pdm-python", ".pdm-build", ".gradle"],
];

/** Never committed, whether or not the repository ignores it. */
export const JUNK = [
  ...["node_modules", ".venv", "*.egg-info", "__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  ...[".tox", ".nox", ".hypothesis", ".coverage", ".nyc_output", ".eslintcache", ".gradle", ".DS_Store"],
];

export const isManifest = pathMatcher(MANIFESTS);
export const isJunk = pathMatcher(JUNK);
export const isDependency = pathMatcher([...DEPENDENCIES, ...LOCK_FILES, "venv", "vendor", "__pycache__"]);

/** What an install may change on purpose. */
export const recordsDependencies = pathMatcher([...MANIFESTS, "vendor/", "**/.yarn/cache/"]);
