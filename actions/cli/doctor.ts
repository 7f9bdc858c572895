import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { workflowsIn } from "../lib/admin/doctor/callers.js";
import { examine, type Patient } from "../lib/admin/doctor/doctor.js";
import { failedBy, findingsTally, findingText, isHealthy, type Diagnosis } from "../lib/admin/doctor/finding.js";
import { Failure } from "../lib/base/failure.js";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import type { Repository } from "../lib/runtime/host.js";
import { githubHost, localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";

export interface DoctorOptions {
  config?: string;
  json?: boolean;
}

async function configInCheckout(dir: string): Promise<Repository["configFile"]> {
  const bytes = await readFile(join(dir, CONFIG_PATH)).catch(() => null);
  return bytes && { name: CONFIG_PATH, bytes };
}

/** Only to find the remote by. What is wrong with the config is a finding of its own. */
function configOrDefaults(file: Repository["configFile"]): Config {
  try {
    return parseConfig(file?.bytes ?? null, CONFIG_PATH).config;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return parseConfig(null, CONFIG_PATH).config;
  }
}

/** The repository on GitHub, which is what runs start from, or else the checkout. */
async function reach(terminal: Terminal): Promise<Patient> {
  try {
    const host = await githubHost(terminal, configOrDefaults(terminal.configFile));
    await host?.github.repository();
    return { host: host ?? localHost(terminal) };
  } catch (error) {
    return { host: localHost(terminal), unreachable: failedBy(error) };
  }
}

export async function doctor(terminal: Terminal, options: DoctorOptions): Promise<number> {
  const { checkout } = terminal;
  const configFile = terminal.configFile ?? (await configInCheckout(checkout.dir));
  const patient = await reach({ ...terminal, configFile });
  const checks: Diagnosis[] = [];
  try {
    for await (const finding of examine({ ...patient, workflows: await workflowsIn(checkout.dir) })) {
      terminal.signal.throwIfAborted();
      checks.push(finding);
      if (!options.json) printText(findingText(finding), terminal.secrets);
    }
  } catch (error) {
    if (!terminal.signal.aborted) throw error;
    terminal.log.warn("Stopped before every check was made.");
    return EXIT.unfinished;
  }
  const ok = isHealthy(checks);
  const onRunner = "That is this machine. For the runner and its secrets: gh workflow run harness.yml -f issue=doctor";
  if (options.json) printJson({ ok, checks }, terminal.secrets);
  else printText(`\n${findingsTally(checks)}\n${onRunner}`, terminal.secrets);
  return ok ? EXIT.succeeded : EXIT.unfinished;
}
