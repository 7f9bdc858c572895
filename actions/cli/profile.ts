import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure, messageOf } from "../lib/base/failure.js";
import { withCommands } from "../lib/config/projects.js";
import { PROFILE_NAME } from "../lib/config/value-types.js";
import { draftProfile } from "../lib/features/profiles/draft.js";
import { findRules, NO_RULES } from "../lib/features/profiles/profiler.js";
import { builtInProfiles, profileNameOf, profilePath } from "../lib/features/profiles/profiles.js";
import { pathMatcher } from "../lib/git/path-patterns.js";
import { counted } from "../lib/report/wording.js";
import { currentSettings } from "../lib/runtime/settings.js";
import { localHost } from "../lib/runtime/terminal/hosts.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { resolveCommands } from "../lib/workspace/commands/infer.js";
import { printJson, printText } from "./print.js";

interface ProfileOptions {
  path?: string[];
  model?: boolean;
  json?: boolean;
}

async function refuseTaken(root: string, name: string): Promise<void> {
  const path = profilePath(name);
  // Names that differ only in case count as the same profile.
  const others = await readdir(join(root, dirname(path))).catch(() => []);
  const taken = others.find((other) => other.toLowerCase() === `${name.toLowerCase()}.md`);
  if (taken) {
    throw new Failure(
      "config",
      `${dirname(path)}/${taken} exists, and is left as it is. Give another name, or edit it.`,
    );
  }
}

async function writeNew(root: string, path: string, text: string): Promise<void> {
  const file = join(root, path);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: "wx" });
  } catch (error) {
    throw new Failure("config", `Could not write ${path}: ${messageOf(error)}\nThis is the draft:\n\n${text}`);
  }
}

export async function createProfile(terminal: Terminal, written: string, options: ProfileOptions): Promise<number> {
  const { checkout, log, secrets } = terminal;
  const name = written.replace(/\.md$/i, "");
  if (!PROFILE_NAME.test(name) || profileNameOf(profilePath(name)) === null) {
    throw new Failure("config", `"${written}" cannot name a profile. Use one word with no folder, such as backend.`);
  }
  await refuseTaken(checkout.dir, name);
  const host = localHost(terminal);
  const { config, commit: defaultTip } = await currentSettings(host.repo);
  const commit = (await checkout.git.resolve("HEAD")) ?? defaultTip;
  const project = config.projects.find((one) => one.name === name || one.profile === name) ?? null;
  const paths = options.path ?? project?.paths ?? [];
  const tracked = await checkout.git.listFiles(commit);
  const files = paths.length === 0 ? tracked : tracked.filter(pathMatcher(paths));
  if (files.length === 0) {
    const what = paths.length === 0 ? "HEAD has no file" : `No committed file matches ${paths.join(", ")}`;
    throw new Failure("config", `${what}, so there is nothing to draft from. Commit the code, or correct the paths.`);
  }

  const commands = await resolveCommands(checkout.git, commit, withCommands(config, project));
  const builtIn = await builtInProfiles(terminal.packageRoot);
  const input = { paths, files, commands, builtIn };
  const found = options.model === false ? NO_RULES : await findRules(host, { commit, config }, input);
  const text = secrets.redact(draftProfile({ ...input, rules: found.rules }));
  const path = profilePath(name);
  await writeNew(checkout.dir, path, text);

  const { model, rules, dropped, problem, cost_usd } = found;
  for (const { rule, faults } of dropped) log.warn(`Left out: ${rule}\n${faults.join("\n")}`);
  if (problem) log.warn(`No model wrote this draft, so it has only what the files' names show. ${problem}`);
  log.close();
  const share = model ? ` ${model} wrote ${counted(rules.length, "rule")} of it, for $${cost_usd.toFixed(2)}.` : "";
  if (options.json) printJson({ name, path, text, model, dropped, problem, cost_usd }, secrets);
  else printText(`Drafted ${path}.${share} Edit it, then commit it to the default branch.`, secrets);
  return EXIT.succeeded;
}
