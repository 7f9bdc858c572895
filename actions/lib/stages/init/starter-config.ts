import { stringify } from "yaml";
import type { Commands } from "../../run/check-commands.js";
import type { Source } from "./source.js";

type Found = Pick<Commands, "setup" | "ci"> & Partial<Commands>;

/**
 * A command that was not found stays a comment, so that it is inferred once the repository has one. So does a
 * workflow's, so that runs follow that workflow as it changes.
 */
function section(name: "setup" | "ci", commands: Found, meaning: string, sample: string): string {
  const [command, source] = [commands[name], commands.sources?.[name]];
  const yaml = stringify({ [name]: { command: command ?? sample } }, { lineWidth: 0 }).trimEnd();
  if (command !== null && source?.kind !== "workflow") return `# ${meaning}\n${yaml}`;
  const found = command === null ? "None was found" : "This is from your workflows";
  return `# ${meaning} ${found}; until one is set, each run looks again.\n${yaml.replace(/^/gm, "# ")}`;
}

export function starterConfig(commands: Found, { repo, ref }: Source): string {
  const head = [
    `# yaml-language-server: $schema=https://raw.githubusercontent.com/${repo}/${ref}/schemas/config.json`,
    `# Every key is optional: https://github.com/${repo}/blob/${ref}/docs/config.md`,
  ];
  const sections = [
    section("setup", commands, "Installs the dependencies, with the network.", "make install"),
    section("ci", commands, "Must pass before a pull request opens. It has no network.", "make test"),
  ];
  return `${[head.join("\n"), ...sections].join("\n\n")}\n`;
}
