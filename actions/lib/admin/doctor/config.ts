import { CONFIG_PATH, parseConfig } from "../../config/parse.js";
import { guidancePaths, repositoryProfiles } from "../../features/profiles/profiles.js";
import { agentAt, overridesAt } from "../../runtime/agent-prompts.js";
import type { Host, Repository } from "../../runtime/host.js";
import { pinsFor, settingsAt, type Settings } from "../../runtime/settings.js";
import { failedBy, orPassed, passed, warning, type ProbeResult } from "./finding.js";

interface Examined {
  verdicts: ProbeResult[];
  /** Null when it does not load. */
  loaded: Omit<Settings, "commit"> | null;
  /** The commit that a run would start from. */
  base: string | null;
}

/** A checkout's copy is checked so that a change can be tried before it is pushed, but runs do not read it. */
async function isUnpushed({ configFile, git }: Repository, commit: string | null): Promise<boolean> {
  if (configFile?.name !== CONFIG_PATH) return false;
  const committed = commit === null ? null : await git.readFile(commit, CONFIG_PATH);
  const text = (bytes: Uint8Array) => new TextDecoder().decode(bytes).replaceAll("\r", "");
  return committed === null || text(committed) !== text(configFile.bytes);
}

/** `commit` is the default branch's, if it has one. */
export async function checkConfigFile(host: Pick<Host, "repo">, commit: string | null): Promise<Examined> {
  const { name, bytes } = host.repo.configFile ?? {
    name: CONFIG_PATH,
    bytes: commit === null ? null : await host.repo.git.readFile(commit, CONFIG_PATH),
  };
  let loaded;
  try {
    loaded = commit === null ? parseConfig(bytes, name) : await settingsAt(host.repo, commit);
  } catch (error) {
    return {
      verdicts: [failedBy(error, "Correct the file. docs/config.md lists every key.")],
      loaded: null,
      base: null,
    };
  }
  const start = commit === null ? null : await pinsFor(host.repo, { ...loaded, commit }).catch(failedBy);
  const verdicts = orPassed(
    [
      start !== null && "status" in start && start,
      loaded.notices.length > 0 && warning(loaded.notices.join("\n"), "Change or remove those lines."),
      (await isUnpushed(host.repo, commit)) &&
        warning(
          `${name} loads, but runs read the default branch's, and this is not on it yet.`,
          "Commit it and push it.",
        ),
    ],
    bytes === null ? `There is no ${name}, so the defaults apply.` : `${name} loads.`,
  );
  return { verdicts, loaded, base: start !== null && "base_commit" in start ? start.base_commit : null };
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
