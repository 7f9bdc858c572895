import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import { guidancePaths, repositoryProfiles } from "../../features/profiles/profiles.js";
import { agentAt, overridesAt } from "../../runtime/agent-prompts.js";
import type { Host, Repository } from "../../runtime/host.js";
import { pinsFor, settingsAt, type Settings } from "../../runtime/settings.js";
import { failedBy, orPassed, passed, warning, type ProbeResult } from "./diagnosis.js";

interface CheckedConfig {
  results: ProbeResult[];
  /** Null when the config does not load. */
  loaded: Omit<Settings, "commit"> | null;
  /** The commit that a run would start from. */
  base: string | null;
}

/** The doctor checks the checkout's config, so that a change can be tried before it is pushed. Runs do not read it. */
async function isUnpushed({ configFile, git }: Repository, commit: string | null): Promise<boolean> {
  if (configFile?.name !== CONFIG_PATH) return false;
  const committed = commit === null ? null : await git.readFile(commit, CONFIG_PATH);
  const text = (bytes: Uint8Array) => new TextDecoder().decode(bytes).replaceAll("\r", "");
  return committed === null || text(committed) !== text(configFile.bytes);
}

/** `commit` is the tip of the default branch, or null if there is none. */
export async function checkConfigFile(repo: Repository, commit: string | null): Promise<CheckedConfig> {
  const { name, bytes } = repo.configFile ?? {
    name: CONFIG_PATH,
    bytes: commit === null ? null : await repo.git.readFile(commit, CONFIG_PATH),
  };
  let loaded;
  try {
    loaded = commit === null ? parseConfig(bytes, name) : await settingsAt(repo, commit);
  } catch (error) {
    const fix = "Correct the file. docs/config.md lists every key.";
    return { results: [failedBy(error, fix)], loaded: null, base: null };
  }
  const start = commit === null ? null : await pinsFor(repo, { ...loaded, commit }).catch(failedBy);
  const results = orPassed(
    [
      start !== null && "status" in start && start,
      loaded.notices.length > 0 && warning(loaded.notices.join("\n"), "Change or remove those lines."),
      (await isUnpushed(repo, commit)) &&
        warning(
          `${name} loads, but runs read the default branch's, and this is not on it yet.`,
          "Commit it and push it.",
        ),
    ],
    bytes === null ? `There is no ${name}, so the defaults apply.` : `${name} loads.`,
  );
  return { results, loaded, base: start !== null && "base_commit" in start ? start.base_commit : null };
}

export async function checkPrompts(host: Pick<Host, "repo" | "machine">, settings: Settings): Promise<ProbeResult> {
  const { git } = host.repo;
  const { commit } = settings;
  await agentAt(host, settings, "executor");
  const profiles = await repositoryProfiles(git, commit, await guidancePaths(git, commit));
  const own = [
    ...[...(await overridesAt(git, commit)).keys()].map((role) => `the ${role}'s prompt`),
    ...profiles.map(({ name }) => `the profile ${name}`),
  ];
  return passed(
    own.length > 0
      ? `These load: ${own.join(", ")}.`
      : "The default branch has none of its own, so the built-in ones apply.",
  );
}
