import type { Config } from "../../config/schema.js";
import { duration } from "../../report/wording.js";
import { failed, failedBy, passed, unchecked, warning, type Finding, type Verdict } from "../../run/finding.js";
import type { CheckResult } from "../../run/schema.js";
import { resolveCommands } from "../../workspace/infer.js";
import { Workspaces } from "../../workspace/workspaces.js";
import type { Host } from "../host/host.js";
import { preparedSandbox } from "../host/prepare.js";
import { withCommands } from "../host/run-config.js";
import { addNamedSecrets, requireSetupSecrets } from "../host/secret-variables.js";
import type { Settings } from "../host/settings.js";

function ciVerdict({
  command,
  passed: isGreen,
  flaky,
  timed_out,
  exit_code,
  duration_ms,
  output,
}: CheckResult): Verdict {
  if (flaky) return warning(`\`${command}\` failed, then passed.`, "Mend the flaky test: runs will be blamed for it.");
  if (isGreen) return passed(`\`${command}\` passed in ${duration(duration_ms)}.`);
  const verdict = timed_out
    ? failed(
        `\`${command}\` timed out.`,
        "Raise `ci.timeout_ms`. If it never ends, as a watcher does, set `ci.command`.",
      )
    : failed(
        `\`${command}\` ${exit_code === null ? "was killed" : `exited with ${exit_code}`} on the base branch.`,
        "Mend it there, or correct `ci.command`. If it needs a service or the network, see `sandbox.ports` and `sandbox.network`.",
      );
  return { ...verdict, output: output.trim() || undefined };
}

async function setUpAndTest(host: Host, settings: Settings, config: Config, base: string): Promise<[Verdict, Verdict]> {
  const { git, signal } = host;
  const { setup, ci } = await resolveCommands(git, base, config);
  const noCi = warning(
    "There is no CI command, so only each issue's own checks run.",
    "Set `ci.command` to what runs your tests.",
  );
  // The output of a step that fails is in its finding.
  const log = { ...host.log, detail() {} };
  const workspaces = new Workspaces({
    ...{ git, config, signal, log, baseCommit: base, cache: null },
    sandbox: await host.sandbox(config),
    root: await host.scratchDir(config),
    prepare: () => preparedSandbox({ ...host, log }, config, settings.commit),
    setupSecrets: () => requireSetupSecrets(host, config),
  });
  try {
    const started = Date.now();
    const fault = await workspaces.setUp().then(() => null, failedBy);
    if (fault) return [fault, ci === null ? noCi : unchecked("Setup failed.", "Mend that first.")];
    const ready = passed(
      setup === null ? "There is nothing to install." : `\`${setup}\` passed in ${duration(Date.now() - started)}.`,
    );
    if (ci === null) return [ready, noCi];
    log.info(`Running CI: ${ci}`);
    const { results } = await workspaces.check(base, [ci], {
      timeoutMs: config.ci.timeout_ms,
      retries: config.ci.retries,
    });
    return [ready, ciVerdict(results[0]!)];
  } finally {
    await workspaces.dispose();
  }
}

/** Setup and CI on the untouched base, as a run has them but with no cache, for each project that an issue can reach. */
export async function* checkBase(host: Host, settings: Settings, base: string): AsyncGenerator<Finding, void> {
  const { config } = settings;
  addNamedSecrets(host, config);
  const routes = config.projects.some((project) => project.default) ? config.projects : [null, ...config.projects];
  for (const project of routes) {
    const [setup, ci] = await setUpAndTest(host, settings, withCommands(config, project), base);
    const prefix = project ? `${project.name}: ` : "";
    yield { check: "setup", ...setup, detail: prefix + setup.detail };
    yield { check: "ci", ...ci, detail: prefix + ci.detail };
  }
}
