import { pathMatcher } from "../git/path-patterns.js";

const LOCK_FILES = ["*.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "go.work.sum"];

const MANIFESTS = [
  ...LOCK_FILES,
  ...["package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", "patches/", "*.prisma"],
  ...["pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "**/requirements/*.txt", "constraints*.txt"],
  ...["Pipfile", "uv.toml", "poetry.toml", "go.mod", "go.work", "Cargo.toml", ".cargo/", "Gemfile", "composer.json"],
  ...[".nvmrc", ".node-version", ".python-version", ".tool-versions", "rust-toolchain*"],
];

/** What package managers make from manifests alone, so that it serves every commit that has those manifests. */
const DEPENDENCIES = ["node_modules", ".venv", "*.egg-info", ".pnp.*", ".yarn", ".pnpm-store", "**/.husky/_"];

/** Never committed, whether or not the repository ignores it. */
export const JUNK = [
  ...["node_modules", ".venv", "*.egg-info", "__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  ...[".tox", ".hypothesis", ".coverage", ".nyc_output", ".eslintcache", ".DS_Store"],
];

export const isManifest = pathMatcher(MANIFESTS);
export const isJunk = pathMatcher(JUNK);
export const isDependency = pathMatcher([...DEPENDENCIES, ...LOCK_FILES, "venv", "vendor", "__pycache__"]);

/** What an install may change on purpose. */
export const recordsDependencies = pathMatcher([...MANIFESTS, "vendor/", "**/.yarn/cache/"]);
