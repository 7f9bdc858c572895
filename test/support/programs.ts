import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

const SOURCES = {
  bwrap: "apt-get install bubblewrap",
  act: "conda-forge's act",
  gitea: "conda-forge's gitea",
  actionlint: "conda-forge's actionlint",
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
  if (process.env.REQUIRE_PROGRAMS) throw new Error(`"${suite}" needs ${how}`);
  process.stderr.write(`\n*** SKIPPED "${suite}": it needs ${how}. \`.ci/run\` installs them all. ***\n\n`);
  return true;
}
