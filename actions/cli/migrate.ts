import { join, resolve } from "node:path";
import { planConfig, writeConfig } from "../lib/admin/migrate/config.js";
import { dropCopies, forRepository, isLocal, migrateTo, type Destination } from "../lib/admin/migrate/import.js";
import { Times } from "../lib/admin/migrate/old-run.js";
import { displayPath, readLegacyFiles, type LegacyFiles } from "../lib/admin/migrate/read.js";
import { migrationText, rowReport, type MigrationReport } from "../lib/admin/migrate/report.js";
import { credentialsIn, rowsOf, type Row } from "../lib/admin/migrate/rows.js";
import { Failure } from "../lib/base/failure.js";
import { CONFIG_PATH } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { githubHost, localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { listLocalIssues } from "../lib/trackers/local/issues.js";
import { printJson, printText } from "./print.js";

interface MigrateOptions {
  dryRun?: boolean;
  local?: boolean;
  out?: string;
  timeZone?: string;
  renamedFrom?: string;
  config?: string;
  json?: boolean;
}

/** The daemon's credentials may appear in its stored error messages, so they are registered for redaction. */
function registerSecrets({ secrets, env }: Terminal, { config }: LegacyFiles): void {
  if (config === null) return;
  const { dropped, config: settings } = config.conversion;
  for (const secret of dropped.flatMap(({ key, value }) => credentialsIn(value, key))) secrets.add(secret);
  for (const { api_key_env } of Object.values(settings.agents)) secrets.add(api_key_env && env[api_key_env]);
}

/** A GitHub issue's run goes where Actions will look for it, and a local issue's stays in the checkout. */
async function destinationsOf(terminal: Terminal, rows: Row[], old: Config | undefined, options: MigrateOptions) {
  if (rows.length === 0) return [];
  const local = localHost(terminal);
  const { config } = await currentSettings(local.repo);
  const trackers = [config, old].flatMap((settings) => settings?.tracker ?? []);
  const labels = [...new Set(trackers.flatMap(({ github }) => github.labels))];
  const folders = new Set(trackers.map(({ local_dir }) => resolve(terminal.checkout.dir, local_dir)).reverse());
  const files = await Promise.all([...folders].map((folder) => listLocalIssues(folder, labels)));
  const inCheckout: Destination = { host: local, rows, issues: files.flatMap(({ ready }) => ready) };

  const remoteHost = options.local || rows.every(isLocal) ? null : await githubHost(terminal, config);
  if (remoteHost === null) return [inCheckout];
  const repo = String(remoteHost.repo.url).split("/").slice(-2).join("/");
  const names = [repo, ...(options.renamedFrom ? [options.renamedFrom] : [])];
  const githubRows = rows.filter((row) => !isLocal(row));
  const remoteRows = forRepository(githubRows, names);
  const tracker = { ...config.tracker, github: { ...config.tracker.github, labels } };
  const { issues } = await remoteHost.tracker.ready(tracker);
  const onGitHub: Destination = { host: remoteHost, rows: remoteRows, issues };
  return [onGitHub, { ...inCheckout, rows: rows.filter(isLocal) }].filter((destination) => destination.rows.length > 0);
}

export async function migrate(terminal: Terminal, named: string[], options: MigrateOptions): Promise<number> {
  const { checkout, log, secrets } = terminal;
  const times = new Times(options.timeZone ?? "UTC");
  const files = await readLegacyFiles(named, checkout.dir, options.config);
  if (options.out !== undefined && files.config === null)
    throw new Failure("config", "--out is for the converted config, and no old config was named. Name it too.");
  registerSecrets(terminal, files);
  const rows = files.state.flatMap(({ tables }) => rowsOf(tables, times, secrets));
  const out = options.out ?? displayPath(join(checkout.dir, CONFIG_PATH));
  const config = files.config && (await planConfig(files.config, out, secrets));
  const destinations = await destinationsOf(terminal, rows, files.config?.conversion.config, options);

  const migrateAll = async (dryRun: boolean) => {
    const branches: MigrationReport["branches"] = [];
    for (const destination of destinations)
      branches.push({ repository: destination.host.repo.url, ...(await migrateTo(destination, { dryRun })) });
    return branches;
  };
  // A dry run comes first, so that anything that would stop a write is found before the first write.
  let branches = await migrateAll(true);
  if (!options.dryRun) {
    if (config?.action === "written") await writeConfig(config);
    branches = await migrateAll(false);
    const pushed = branches.flatMap(({ repository, runs }) => (repository === null ? [] : runs));
    const ids = pushed.map(({ issue_id }) => issue_id);
    if (ids.length > 0) await dropCopies(localHost(terminal).store, ids);
  }

  const rowNotes = rowReport(destinations.flatMap(({ rows }) => rows));
  const notes = [...files.notes, ...rowNotes.notes];
  if (times.zoneless > 0 && options.timeZone === undefined)
    notes.push("Times that state no zone are read as UTC. For another zone, pass --time-zone at the first import.");
  if (destinations.some(({ host, rows }) => host.github === null && rows.some((row) => row.run?.number))) {
    const remedy = options.local ? "migrate again without --local" : "add the remote on GitHub and migrate again";
    notes.push(`Actions does not see the GitHub issues' runs in this checkout. Before you switch it on, ${remedy}.`);
  }
  const report: MigrationReport = {
    dry_run: options.dryRun ?? false,
    sources: files.state.map(({ path, kind, tables }) => ({
      path,
      kind,
      rows: tables.flatMap(({ rows }) => rows).length,
    })),
    branches,
    ...rowNotes,
    config,
    notes,
  };
  log.close();
  if (options.json) printJson(report, secrets);
  else printText(migrationText(secrets.redactAll(report)), secrets);
  return EXIT.succeeded;
}
