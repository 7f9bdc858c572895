import { stringify } from "yaml";
import type { Commands } from "../../workspace/infer.js";
import type { Source } from "./source.js";

/** A command that was not found stays a comment, so that it is inferred once the repository has one. */
function section(name: string, command: string | null, meaning: string, sample: string): string {
  const yaml = stringify({ [name]: { command: command ?? sample } }, { lineWidth: 0 }).trimEnd();
  if (command !== null) return `# ${meaning}\n${yaml}`;
  return `# ${meaning} None was found; until one is set, each run looks again.\n${yaml.replace(/^/gm, "# ")}`;
}

export function starterConfig({ setup, ci }: Commands, { repo, ref }: Source): string {
  const head = [
    `# yaml-language-server: $schema=https://raw.githubusercontent.com/${repo}/${ref}/schemas/config.json`,
    `# Every key is optional: https://github.com/${repo}/blob/${ref}/docs/config.md`,
  ];
  const sections = [
    section("setup", setup, "Installs the dependencies, with the network.", "make install"),
    section("ci", ci, "Must pass before a pull request opens. It has no network.", "make test"),
  ];
  return `${[head.join("\n"), ...sections].join("\n\n")}\n`;
}
