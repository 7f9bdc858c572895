import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** The name that the examples call this repository by. */
export const REPOSITORY = "OWNER/harness";
export const REF = "v1";

export const shipped = (path) => readFileSync(join(ROOT, path), "utf8");

/** The workflows and the action definitions that users get, as `{ path: text }`. */
export function definitions() {
  const within = (folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`);
  const paths = ["action.yml", ...[".github/workflows", "examples", "actions"].flatMap(within)];
  return Object.fromEntries(paths.filter((path) => path.endsWith(".yml")).map((path) => [path, shipped(path)]));
}

/** act and actionlint do not know `$/`. */
export const withFullNames = (text) => text.replace(/uses: \$\/(\S+)/g, `uses: ${REPOSITORY}/$1@${REF}`);
