import { delimiter } from "node:path";
import { once } from "../../base/once.js";
import type { Secrets } from "../../base/secrets.js";
import type { Config } from "../../config/schema.js";
import { basicCredentials } from "../../git/remote.js";
import { Interruption, type Host } from "./host.js";

/** Aborts on SIGINT or SIGTERM, and stays listening: the work has to be saved before the process ends. */
export function abortOnSignals(controller: AbortController): void {
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => controller.abort(new Interruption("signal")));
}

export function addToken(secrets: Secrets, token: string): void {
  secrets.add(token);
  secrets.add(basicCredentials(token));
}

export function signingKeyOf(secrets: Secrets, written: string | undefined, dir: string): Host["signingKey"] {
  const text = written?.trim();
  secrets.add(text);
  return text ? { text, dir } : null;
}

export function sandboxOpener(request: {
  env: NodeJS.ProcessEnv;
  hidden: string[];
  install: boolean;
}): Host["sandbox"] {
  const openers = new Map<string, () => ReturnType<Host["sandbox"]>>();
  return (config: Config, programFolders = []) => {
    const env = { ...request.env, PATH: [...programFolders, request.env.PATH].join(delimiter) };
    const key = JSON.stringify([config.sandbox, programFolders]);
    const open = once(async () =>
      (await import("../../workspace/sandbox/open.js")).openSandbox({ ...request, env, config }),
    );
    if (!openers.has(key)) openers.set(key, open);
    return (openers.get(key) ?? open)();
  };
}
