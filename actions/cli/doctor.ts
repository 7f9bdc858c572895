import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { workflowsIn } from "../lib/admin/doctor/callers.js";
import { diagnosisText, failedBy, isHealthy, tallyText, type Diagnosis } from "../lib/admin/doctor/diagnosis.js";
import { diagnose, type DoctorTarget } from "../lib/admin/doctor/doctor.js";
import { Failure } from "../lib/base/failure.js";
import { CONFIG_PATH, parseConfig } from "../lib/config/parse.js";
import type { Config } from "../lib/config/schema.js";
import type { Repository } from "../lib/runtime/host.js";
import { githubHost, localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";

async function configInCheckout(dir: string): Promise<Repository["configFile"]> {
  const bytes = await readFile(join(dir, CONFIG_PATH)).catch(() => null);
  return bytes && { name: CONFIG_PATH, bytes };
}

/** This config is used only to find the remote. If it is faulty, the config check reports that. */
function configOrDefaults(file: Repository["configFile"]): Config {
  try {
    return parseConfig(file?.bytes ?? null, CONFIG_PATH).config;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return parseConfig(null, CONFIG_PATH).config;
  }
}

/** Prefers the repository on GitHub, because runs start from it. Falls back to the checkout. */
async function findTarget(terminal: Terminal): Promise<DoctorTarget> {
  try {
    const host = await githubHost(terminal, configOrDefaults(terminal.configFile));
    await host?.github.repository();
    return { host: host ?? localHost(terminal) };
  } catch (error) {
    return { host: localHost(terminal), unreachable: failedBy(error) };
  }
}

export async function doctor(terminal: Terminal, options: { json?: boolean }): Promise<number> {
  const { checkout } = terminal;
  const configFile = terminal.configFile ?? (await configInCheckout(checkout.dir));
  const target = await findTarget({ ...terminal, configFile });
  const checks: Diagnosis[] = [];
  try {
    for await (const diagnosis of diagnose({ ...target, workflows: await workflowsIn(checkout.dir) })) {
      terminal.signal.throwIfAborted();
      checks.push(diagnosis);
      if (!options.json) printText(diagnosisText(diagnosis), terminal.secrets);
    }
  } catch (error) {
    if (!terminal.signal.aborted) throw error;
    terminal.log.warn("Stopped before every check was made.");
    return EXIT.unfinished;
  }
  const ok = isHealthy(checks);
  const onRunner = "That is this machine. For the runner and its secrets: gh workflow run harness.yml -f issue=doctor";
  if (options.json) printJson({ ok, checks }, terminal.secrets);
  else printText(`\n${tallyText(checks)}\n${onRunner}`, terminal.secrets);
  return ok ? EXIT.succeeded : EXIT.unfinished;
}
