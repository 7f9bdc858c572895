import { mkdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import type { Secrets } from "../../base/secrets.js";
import type { Log } from "../../report/log.js";
import { terminalLog } from "../../report/terminal-log.js";
import { abortOnSignals } from "../errors.js";
import { sandboxOpener, signingKeyOf, type Host } from "../host.js";
import { processOwner } from "../liveness.js";
import { ownFolder } from "../own-folder.js";
import { secretsIn, withBundledSecrets } from "../secret-variables.js";
import { findCheckout, type Checkout } from "./checkout.js";

export const EXIT = { succeeded: 0, unfinished: 1, usage: 2 } as const;

/** What a command has wherever its issues live. */
export interface Terminal {
  checkout: Checkout;
  /** An empty folder of this process's own. */
  root: string;
  shared: Omit<Host, "git" | "branches" | "store" | "defaultBranch" | "baseTip" | "github" | "publishing" | "links">;
}

async function readConfigFile(name: string): Promise<Host["configFile"]> {
  try {
    return { name, bytes: await readFile(name) };
  } catch (error) {
    throw new Failure("config", `Could not read the config ${name}: ${messageOf(error)}`);
  }
}

/** What a command has before it knows its repository. */
export interface Basics {
  root: string;
  shared: Omit<Terminal["shared"], "home" | "scratchDir" | "sandbox">;
}

async function openBasics(
  basics: { packageRoot: string; log: Log; secrets: Secrets },
  root: string,
  configFile?: string,
): Promise<Basics> {
  const controller = new AbortController();
  abortOnSignals(controller);
  const { env } = process;
  const shared: Basics["shared"] = {
    ...basics,
    env: withBundledSecrets(env, basics.secrets, basics.log),
    signal: controller.signal,
    owner: await processOwner(),
    configFile: configFile === undefined ? null : await readConfigFile(configFile),
    signingKey: signingKeyOf(basics.secrets, env.HARNESS_SIGNING_KEY, root),
    workflow: null,
    cache: null,
  };
  await mkdir(join(root, "git"));
  return { root, shared };
}

/** `hidden` is what commands may not see, beside the checkout and Harness's own folder. */
export function terminalAt(checkout: Checkout, { root, shared }: Basics, hidden: string[] = []): Terminal {
  const place: Omit<Terminal["shared"], keyof Basics["shared"]> = {
    home: { checkout: checkout.dir, own: join(checkout.commonDir, "harness") },
    scratchDir: ({ git }) =>
      ownFolder(git.worktree_root ? resolve(checkout.dir, git.worktree_root) : join(root, "work")),
    sandbox: sandboxOpener({
      env: process.env,
      hidden: [root, checkout.dir, checkout.git.dir, ...hidden],
      install: false,
    }),
  };
  return { checkout, root, shared: { ...shared, ...place } };
}

/** What every command does around its own work: it reports a failure and cleans up. */
export async function inProcess(
  packageRoot: string,
  options: { config?: string },
  command: (basics: Basics) => Promise<number>,
): Promise<void> {
  const secrets = secretsIn(process.env);
  const log = terminalLog(process.stderr, secrets);
  const root = await ownFolder(tmpdir());
  try {
    process.exitCode = await command(await openBasics({ packageRoot, log, secrets }, root, options.config));
  } catch (error) {
    log.error(error instanceof Error && !(error instanceof Failure) ? String(error.stack) : messageOf(error));
    const isUsage = error instanceof Failure && (error.code === "config" || error.code === "sandbox");
    process.exitCode = isUsage ? EXIT.usage : EXIT.unfinished;
  } finally {
    log.close();
    await rm(root, { recursive: true, force: true });
  }
}

/** For a command that works on the repository that it is started in. */
export function inTerminal(
  packageRoot: string,
  options: { config?: string },
  command: (terminal: Terminal) => Promise<number>,
): Promise<void> {
  return inProcess(packageRoot, options, async (basics) =>
    command(terminalAt(await findCheckout(process.cwd()), basics)),
  );
}
