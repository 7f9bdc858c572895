import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const SOURCES = {
  bwrap: "apt-get install bubblewrap",
  "ssh-keygen": "apt-get install openssh-client",
  act: "conda-forge's act",
  gitea: "conda-forge's gitea",
  actionlint: "conda-forge's actionlint",
  pnpm: "conda-forge's pnpm",
  postgres: "conda-forge's postgresql",
};

function isOnPath(name) {
  return process.env.PATH.split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, name), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** For `describe.skipIf`: says loudly what is missing. With REQUIRE_PROGRAMS set, a missing program is an error. */
export function lacks(suite, ...programs) {
  const missing = programs.filter((name) => !isOnPath(name));
  if (missing.length === 0) return false;
  const how = missing.map((name) => `${name} (${SOURCES[name] ?? "your package manager"})`).join(", ");
  return skip(suite, `${how}. \`.ci/run\` installs them all`);
}

/** Like `lacks`, for the registry that a package manager's own command asks. */
export function lacksRegistry(suite, command) {
  const { status } = spawnSync("bash", ["-c", command], { cwd: tmpdir(), timeout: 60_000 });
  return status !== 0 && skip(suite, `a package registry, and \`${command}\` failed`);
}

function skip(suite, need) {
  if (process.env.REQUIRE_PROGRAMS) throw new Error(`"${suite}" needs ${need}`);
  process.stderr.write(`\n*** SKIPPED "${suite}": it needs ${need}. ***\n\n`);
  return true;
}
