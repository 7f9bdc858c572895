import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)([.-]|$)/i;
const RULE = "-".repeat(80);

/** What a package has compiled in, and its own licence file does not mention. */
const INSIDE = {
  "sql.js":
    "It contains SQLite, which is in the public domain (https://www.sqlite.org/copyright.html), and the runtime of\n" +
    "Emscripten, by the Emscripten authors under the MIT licence (https://github.com/emscripten-core/emscripten).",
};

function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .sort()
    .map(read);
  if (texts.length === 0 && typeof license !== "string")
    throw new Error(`${name} ${version} states no licence, so it may not be bundled. Use another package.`);
  const owner = author?.name ?? author ?? "its authors";
  const stated = `The package has no licence file. Its package.json says: by ${owner}, under ${license}.`;
  const heading = `${name}@${version} (${typeof license === "string" ? license : "see below"})`;
  return [heading, ...(texts.length > 0 ? texts : [stated]), INSIDE[name]].filter(Boolean).join("\n\n");
}

/** The third-party notices for a bundle of these files: one for each version of each package. */
export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file.replaceAll("\\", "/"))?.[0] ?? []));
  const notices = [...new Set([...folders].map(noticeOf))].sort();
  const licence = readFileSync(new URL("../actions/lib/model/catalogue.LICENSE", import.meta.url), "utf8").trim();
  const catalogue = `The table of models' prices and limits is made from LiteLLM's.\n\n${licence}`;
  return `${["The bundles in this folder contain these packages.", ...notices, catalogue].join(`\n\n${RULE}\n`)}\n`;
}
