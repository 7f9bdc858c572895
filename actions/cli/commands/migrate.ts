import type { Command } from "commander";
import { inTerminal } from "../../lib/runtime/terminal/terminal.js";
import type { MigrateOptions } from "../migrate.js";

export function addMigrate(harness: Command, packageRoot: string): void {
  harness
    .command("migrate")
    .description("Import an earlier daemon's state, and convert its config. The old files are only read.")
    .argument("[files...]", "its database, runs and config; by default harness.db and state/runs.jsonc")
    .option("--dry-run", "report what would be done, and write nothing")
    .option("--local", "put every run on this checkout's state branch, and reach no server")
    .option("--out <file>", "write the converted config here, not to .github/harness.yml")
    .option("--time-zone <name>", "the zone of times that state none, such as Europe/Berlin (default: UTC)")
    .option("--renamed-from <owner/name>", "the repository's name in the daemon's day")
    .option("--config <file>", "read the config from this file, not from the default branch")
    .option("--json", "print the report as JSON")
    .action((files: string[], options: MigrateOptions) =>
      inTerminal(packageRoot, options, async (terminal) =>
        (await import("../migrate.js")).migrate(terminal, files, options),
      ),
    );
}
