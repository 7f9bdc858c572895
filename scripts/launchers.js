import { chmod, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

function launcher(name) {
  return `import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { start } from "../lib/index.js";

await start(${JSON.stringify(name)}, resolve(fileURLToPath(import.meta.url), "../../.."));
`;
}

/** Writes `dist/<name>/index.js` for each entry of the library already built in `dist/lib`. */
export async function writeLaunchers(dist) {
  const { ENTRIES } = await import(pathToFileURL(join(dist, "lib", "index.js")).href);
  for (const name of Object.keys(ENTRIES)) {
    const file = join(dist, name, "index.js");
    const isProgram = name === "cli";
    await mkdir(join(dist, name));
    await writeFile(file, (isProgram ? "#!/usr/bin/env node\n" : "") + launcher(name));
    await chmod(file, isProgram ? 0o755 : 0o644);
  }
}
