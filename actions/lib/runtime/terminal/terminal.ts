import { mkdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import type { Git } from "../../git/git.js";
import { withScratchObjects } from "../../git/local-branches.js";
import { terminalLog } from "../../report/terminal-log.js";
import { abortOnSignals } from "../errors.js";
import { sandboxOpener, signingKeyOf, type Host, type Machine, type Repository } from "../host.js";
import { processOwner } from "../liveness.js";
import { processFolder, removeProcessFolder } from "../process-folder.js";
import { secretsIn, withBundledSecrets } from "../secret-variables.js";
import { findCheckout, type UserCheckout } from "./checkout.js";

export const EXIT = { succeeded: 0, unfinished: 1, usage: 2 } as const;

/** What a command has before it knows its repository. */
export interface CliProcess
  extends
    Pick<Host, "worker" | "log" | "secrets" | "signal">,
    Pick<Machine, "env" | "packageRoot">,
    Pick<Repository, "configFile" | "signingKey"> {
  /** An empty folder of this process's own. */
  root: string;
}

/** What a command has in a checkout, wherever its issues live. */
export interface Terminal extends CliProcess {
  checkout: UserCheckout;
  /** The checkout's repository, for making work into commits. */
  workGit: Git;
  machine: Machine;
}

async function readConfigFile(name: string): Promise<Repository["configFile"]> {
  try {
    return { name, bytes: await readFile(name) };
  } catch (error) {
    throw new Failure("config", `Could not read the config ${name}: ${messageOf(error)}`);
  }
}

async function openProcess(
  given: Pick<CliProcess, "packageRoot" | "root" | "log" | "secrets">,
  configFile?: string,
): Promise<CliProcess> {
  const { root, log, secrets } = given;
  const controller = new AbortController();
  abortOnSignals(controller);
  await mkdir(join(root, "git"));
  return {
    ...given,
    env: withBundledSecrets(process.env, secrets, log),
    signal: controller.signal,
    worker: { owner: await processOwner(), workflow: null, url: null },
    configFile: configFile === undefined ? null : await readConfigFile(configFile),
    signingKey: signingKeyOf(secrets, process.env.HARNESS_SIGNING_KEY, root),
  };
}

/** `hidden` is what commands may not see, beside the checkout and Harness's own folder. */
export function terminalAt(checkout: UserCheckout, cli: CliProcess, hidden: string[] = []): Terminal {
  const { root, env, packageRoot } = cli;
  const machine: Machine = {
    env,
    packageRoot,
    home: { checkout: checkout.dir, own: join(checkout.commonDir, "harness") },
    cache: null,
    scratchDir: ({ git }) =>
      processFolder(git.worktree_root ? resolve(checkout.dir, git.worktree_root) : join(root, "work")),
    sandbox: sandboxOpener({
      env: process.env,
      hidden: [root, checkout.dir, checkout.git.dir, ...hidden],
      install: false,
    }),
  };
  return { ...cli, checkout, workGit: checkout.git, machine };
}

/** What every command does around its own work: it reports a failure and cleans up. */
export async function inProcess(
  packageRoot: string,
  options: { config?: string },
  command: (cli: CliProcess) => Promise<number>,
): Promise<void> {
  const secrets = secretsIn(process.env);
  const log = terminalLog(process.stderr, secrets);
  const root = await processFolder(tmpdir());
  try {
    process.exitCode = await command(await openProcess({ packageRoot, root, log, secrets }, options.config));
  } catch (error) {
    log.error(error instanceof Error && !(error instanceof Failure) ? String(error.stack) : messageOf(error));
    const isUsage = error instanceof Failure && (error.code === "config" || error.code === "sandbox");
    process.exitCode = isUsage ? EXIT.usage : EXIT.unfinished;
  } finally {
    log.close();
    await removeProcessFolder(root);
  }
}

/** For a command that works on the repository that it is started in. */
export function inTerminal(
  packageRoot: string,
  options: { config?: string },
  command: (terminal: Terminal) => Promise<number>,
): Promise<void> {
  return inProcess(packageRoot, options, async (cli) => {
    const checkout = await findCheckout(process.cwd());
    const workGit = await withScratchObjects(checkout.git, checkout.commonDir, join(cli.root, "objects"));
    return command({ ...terminalAt(checkout, cli), workGit });
  });
}
