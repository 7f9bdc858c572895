import { execFile } from "node:child_process";
import { readdir, readlink } from "node:fs/promises";
import { join, relative } from "node:path";
import { unescape } from "node:querystring";
import { promisify } from "node:util";
import { Failure } from "../../base/failure.js";
import { Secrets, SHORTEST_SECRET, spellingsOf } from "../../base/secrets.js";
import { clip } from "../../base/text.js";
import type { Log } from "../../report/log.js";
import { isUnrunnable, sourceText } from "../../run/check-commands.js";
import { Checkout, type Site } from "../checkout/checkout.js";
import { remove } from "../folders.js";
import type { CommandResult } from "../sandbox/sandbox.js";
import { CacheEntry, type DependencyCache } from "./dependency-cache.js";
import type { Recipe } from "./recipe.js";
import { Template } from "./template.js";

const run = promisify(execFile);
const NO_MATCH = 1;

function formsOf(secret: string): string[] {
  // Of a private key, a full line from its end: the first lines are the same in every key.
  const lines = secret.split(/\r?\n/).sort((a, b) => a.length - b.length);
  const line = lines.at(-1) ?? "";
  const password = URL.canParse(line) ? unescape(new URL(line).password) : "";
  return [line, password].filter((value) => value.length >= SHORTEST_SECRET).flatMap(spellingsOf);
}

async function filesHolding(forms: string[], folders: string[]): Promise<string[]> {
  const options = { env: { PATH: process.env.PATH, LC_ALL: "C" }, maxBuffer: Infinity };
  const search = run("grep", ["-rlF", "--null", "--devices=skip", "-f", "-", "--", ...folders], options);
  // Not as arguments, which show in process lists.
  search.child.stdin?.end(forms.join("\n"));
  try {
    return (await search).stdout.split("\0").slice(0, -1);
  } catch (error) {
    if (search.child.exitCode === NO_MATCH) return [];
    throw error;
  }
}

async function namesHolding(forms: string[], folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const text = entry.isSymbolicLink() ? `${entry.name}\0${await readlink(path)}` : entry.name;
    if (forms.some((form) => text.includes(form))) found.push(path);
    else if (entry.isDirectory()) found.push(...(await namesHolding(forms, path)));
  }
  return found;
}

/**
 * Removes whatever holds one of the secrets from a checkout and its home, and lists it. A file of the commit's is not
 * missed, since every other checkout starts with its own.
 */
async function removeSecretCopies(checkout: Checkout, secrets: string[]): Promise<string[]> {
  const forms = secrets.flatMap(formsOf);
  if (forms.length === 0) return [];
  const folders = [checkout.workDir, checkout.homeDir];
  await run("chmod", ["-R", "u+rwX", ...folders]);
  const paths = new Set(await filesHolding(forms, folders));
  for (const folder of folders) for (const path of await namesHolding(forms, folder)) paths.add(path);
  for (const path of paths) await remove(path);
  return [...paths].map((path) => relative(checkout.dir, path));
}

export type Warmth = "saved" | "present" | "nothing" | "read-only";

const FAILURE_OUTPUT_LENGTH = 3_000;

export async function runSetup(
  checkout: Checkout,
  recipe: Recipe,
  site: Site,
  log: Log,
  env: Record<string, string> = {},
): Promise<CommandResult> {
  log.info(`Setting up: ${recipe.command}`);
  const result = await checkout.run(recipe.script, "install", { timeoutMs: site.config.setup.timeout_ms, env });
  const secrets = new Secrets();
  for (const value of Object.values(env)) secrets.add(value);
  const output = secrets.redact(result.output);
  log.detail("Setup output", output);
  return { ...result, output };
}

export function howItEnded({ timedOut, exitCode }: CommandResult, section: "setup" | "prepare" = "setup"): string {
  if (timedOut) return `ran past \`${section}.timeout_ms\``;
  return exitCode === null ? "was killed" : `exited with ${exitCode}`;
}

const PASSING_FAULT =
  /\b(E?TIMEDOUT|ECONNRESET|timed out|E?(429|50[0234]) [A-Z]\w+|(status|code|error):? E?(429|50[0234]))\b/i;
const LASTING_FAULT = new RegExp(
  [
    String.raw`\bE?40[134]\b|\b(ETARGET|ERESOLVE|EUSAGE|EJSONPARSE|EBADPLATFORM)\b|ERR_PNPM_(OUTDATED|NO_|UNSUPPORTED)`,
    "no matching (distribution|version|package)|no solution found|could not find artifact|was not found in any of|unknown revision",
    "lock ?file .*(needs to be updated|had changes|would have been modified)|changed significantly|incompatible with this module",
    "unknown (option|command|argument)|unexpected argument|no such (option|file or directory)|syntax ?error",
  ].join("|"),
  "i",
);

/** Setup failed on the base. It is tried again unless its output shows that nothing would change. */
export class SetupFailure extends Failure {
  /** The fault is a registry's or the network's, not the command's. */
  readonly isPassing: boolean;
  override readonly isFinal: boolean;

  constructor({ command, source }: Recipe, result: CommandResult) {
    const advice =
      source.kind === "config"
        ? "`setup.command` in .github/harness.yml must be what installs this repository's dependencies"
        : `Harness's guess may be wrong: the command was ${sourceText(source)}. Set \`setup.command\` in ` +
          ".github/harness.yml to what installs this repository's dependencies";
    super(
      "setup_failed",
      `Setup (\`${command}\`) ${howItEnded(result)} on the base branch.\n${advice}, or "" for none. Its output:\n\n` +
        clip(result.output, FAILURE_OUTPUT_LENGTH),
    );
    const ending = result.output.slice(-FAILURE_OUTPUT_LENGTH);
    this.isPassing = PASSING_FAULT.test(ending);
    this.isFinal = !this.isPassing && (isUnrunnable(result.exitCode) || LASTING_FAULT.test(ending));
  }
}

/** The setup of the untouched base: the only one that is given secrets, and that the cache reads or writes. */
export class BaseSetup {
  private outcome: Promise<{ template: Template; warmth: Warmth }> | undefined;

  constructor(
    private readonly site: Site,
    private readonly commit: string,
    readonly recipe: Recipe,
    private readonly cache: DependencyCache | null,
    private readonly log: Log,
    private readonly secrets: () => Record<string, string>,
    /** An entry is as trusted as its writer, so nothing is saved once a model's command has run. */
    private readonly maySave: () => boolean,
  ) {}

  async template(): Promise<Template> {
    return (await (this.outcome ??= this.build())).template;
  }

  async warm(): Promise<Warmth> {
    if (!this.cache) return "nothing";
    if (!this.outcome) {
      const checkout = await Checkout.create(this.site, this.commit);
      const entry = await CacheEntry.of(this.cache, this.recipe, checkout, this.site, this.log);
      await checkout.dispose();
      if (await entry.exists()) return "present";
    }
    return (await (this.outcome ??= this.build())).warmth;
  }

  private async build(): Promise<{ template: Template; warmth: Warmth }> {
    const { site, commit, recipe, log } = this;
    const secrets = this.secrets();
    let checkout = await Checkout.create(site, commit);
    const entry = this.cache && (await CacheEntry.of(this.cache, recipe, checkout, site, log));
    const isRestored = await entry?.restoreTo(checkout);
    let result = await runSetup(checkout, recipe, site, log, secrets);
    if (isRestored && result.exitCode !== 0 && !result.timedOut) {
      log.warn("Setup failed over the cached dependencies, so it runs again without them.");
      await checkout.dispose();
      checkout = await Checkout.create(site, commit);
      result = await runSetup(checkout, recipe, site, log, secrets);
    }
    if (result.exitCode !== 0) throw new SetupFailure(recipe, result);
    const removed = await removeSecretCopies(checkout, Object.values(secrets));
    if (removed.length > 0) log.detail("Left out of setup's results, for holding a secret", removed.join("\n"));
    const template = await Template.of(checkout, site.sandbox.confined);
    if (isRestored) return { template, warmth: "present" };
    const isSaved = this.maySave() && (await entry?.save(template));
    return { template, warmth: isSaved ? "saved" : "read-only" };
  }
}
