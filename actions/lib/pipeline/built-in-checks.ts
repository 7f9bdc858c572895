import { messageOf } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import type { BuiltInChecks } from "../evidence/checks.js";
import { parseProfile, profileNameOf } from "../features/profiles/profiles.js";
import { reportIn } from "../features/research/deliver.js";
import { changesBetween } from "../git/commits.js";
import { typeOf } from "../run/analysis.js";
import { AGENTS_DIR } from "../run/names.js";
import { agentAt } from "../runtime/agent-prompts.js";
import type { Host } from "../runtime/host.js";
import type { McpServers } from "../runtime/mcp-servers.js";
import type { RunWriter } from "../runtime/run-writer.js";

/** Once merged, a profile or prompt that cannot be read would stop every run. */
async function guidanceFaults(
  host: Pick<Host, "repo" | "machine">,
  config: Config,
  commit: string,
  base: string,
): Promise<string | null> {
  const { git } = host.repo;
  const read = async (path: string) => {
    if (path.startsWith(`${AGENTS_DIR}/`)) return agentAt(host, { commit, config }, "executor");
    const name = profileNameOf(path);
    const bytes = name === null ? null : await git.readFile(commit, path);
    return name !== null && bytes !== null && parseProfile(name, bytes, path);
  };
  const faults = new Set<string>();
  for (const { path } of await changesBetween(git, base, commit)) {
    await read(path).catch((error: unknown) => faults.add(messageOf(error)));
  }
  return [...faults].join("\n") || null;
}

/** What Harness checks in its own process, for the types of issue whose work no command can check. */
export function builtInChecks(
  host: Pick<Host, "repo" | "machine" | "secrets">,
  config: Config,
  writer: RunWriter,
  mcp: McpServers,
): BuiltInChecks {
  const { repo, secrets } = host;
  const sources = new Map<string, string>();
  const byType = {
    DEV: null,
    RESEARCH: {
      command: "(Harness finds each quotation at its source)",
      async faultsOf(commit: string) {
        const { reportFaults, sourceReader } = await import("../features/research/quotations.js");
        return reportFaults(await reportIn(repo.git, commit), sourceReader({ repo, config, writer, mcp }, sources));
      },
    },
    "SKILL-OPT": {
      command: "(Harness reads each changed profile and prompt)",
      faultsOf: (commit: string, base: string) => guidanceFaults(host, config, commit, base),
    },
  };

  return async (commit, base) => {
    const check = byType[typeOf(writer.run)];
    if (check === null) return [];
    const started = Date.now();
    const faults = await check.faultsOf(commit, base);
    writer.signal.throwIfAborted();
    return [
      {
        command: check.command,
        tree: await repo.git.treeOf(commit),
        passed: faults === null,
        exit_code: faults === null ? 0 : 1,
        timed_out: false,
        flaky: false,
        duration_ms: Date.now() - started,
        output: secrets.redact(faults ?? ""),
      },
    ];
  };
}
