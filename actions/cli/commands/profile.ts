import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { ProfileOptions } from "../profile.js";

export function addProfile(harness: Command, packageRoot: string): void {
  harness
    .command("profile")
    .description("Work with the profiles that tell agents how to work in this repository.")
    .command("create")
    .description("Draft a profile from the committed code, in .github/harness/profiles/. It overwrites nothing.")
    .argument("[name]", "the profile's name; a project's name drafts it for that project", "default")
    .option("--path <patterns...>", "draft it for these files only, as .gitignore patterns from the root")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the profile's name, path and text as JSON")
    .action((name: string, options: ProfileOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("../profile.js")).createProfile(terminal, name, options),
      ),
    );
}
