import type { AgentContext } from "../../agent/context.js";
import { repairerAgent } from "../../agent/definition.js";
import { Failure } from "../../base/failure.js";
import { withCommands } from "../../config/projects.js";
import type { Config } from "../../config/schema.js";
import { runCiOnBase } from "../../evidence/ci-steps.js";
import { brokenSteps, countOf, resultByExitCode, type CiRun } from "../../evidence/ci-table.js";
import { repairCommands } from "../../features/repair/proposals.js";
import { recallRepair, settleCommands, type CommandSearch } from "../../features/repair/settle.js";
import { hasRunTests, isUnusable, type CommandTrial } from "../../features/repair/trial.js";
import { createModel } from "../../model/client.js";
import { configLines } from "../../report/ci.js";
import { counted, duration } from "../../report/wording.js";
import { isProposed, sourceText, type Commands } from "../../run/check-commands.js";
import { guideAt } from "../../runtime/agent-runner.js";
import type { Host } from "../../runtime/host.js";
import { preparedSandbox } from "../../runtime/prepare.js";
import { addNamedSecrets, requireSetupSecrets } from "../../runtime/secret-variables.js";
import { requireModels, type Settings } from "../../runtime/settings.js";
import { inferCommands } from "../../workspace/commands/infer.js";
import { Project } from "../../workspace/project.js";
import { labelOf } from "../../workspace/shell.js";
import { Workspaces } from "../../workspace/workspaces.js";
import { failed, failedBy, passed, unchecked, warning, type Diagnosis, type ProbeResult } from "./diagnosis.js";

const NO_CI = warning(
  "There is no CI command, so only each issue's own checks run.",
  "Set `ci.command` to what runs your tests.",
);
const FIX_CI =
  "Mend it there, or correct `ci.command`. If it needs a service or the network, see `sandbox.ports` and `sandbox.network`.";

function commandText(commands: Commands, part: "setup" | "ci"): string {
  const source = commands.sources[part];
  const text = `\`${commands[part]?.replace(/\n\s*/g, " ⏎ ")}\``;
  return source.kind === "config" ? text : `${text}, ${sourceText(source)},`;
}

function ciResult(trial: CommandTrial, run: CiRun): ProbeResult {
  const { passed: isGreen, flaky, timed_out, exit_code, duration_ms, output } = resultByExitCode("", "", run);
  const name = commandText(trial.commands, "ci");
  if (flaky) return warning(`${name} failed, then passed.`, "Mend the flaky test: runs will be blamed for it.");
  if (isGreen && (hasRunTests(trial) || trial.commands.sources.ci.kind === "config"))
    return passed(`${name} passed in ${duration(duration_ms)}.`);
  if (isGreen)
    return warning(`${name} passed, and ran no tests.`, "If there are tests, set `ci.command` to what runs them.");
  const failing = countOf(run, "failed");
  const consequences = [
    failing > 0 && `${counted(failing, "test fails", "tests fail")} already, and will block no run.`,
    ...brokenSteps(run).map(({ step }) => `\`${labelOf(step)}\` fails already, so runs will list it as not checked.`),
  ].filter(Boolean);
  const result = timed_out
    ? failed(`${name} timed out.`, "Raise `ci.timeout_ms`. If it never ends, as a watcher does, set `ci.command`.")
    : isUnusable(trial)
      ? failed(`${name} ${exit_code === null ? "was killed" : `exited with ${exit_code}`} on the base branch.`, FIX_CI)
      : warning(`${name} is red on the base branch. ${consequences.join(" ")}`, FIX_CI);
  const [red, ...others] = run.steps.filter(({ exitCode }) => exitCode !== 0);
  return { ...result, output: (red && others.length === 0 ? red.output : output).trim() || undefined };
}

async function repairContext(
  host: Pick<Host, "repo" | "machine" | "secrets" | "signal">,
  config: Config,
  base: string,
  workspaces: Workspaces,
): Promise<AgentContext> {
  const { secrets, signal } = host;
  const { git } = host.repo;
  return {
    ...{ config, secrets, signal, briefing: {}, extraTools: [] },
    definition: await repairerAgent(host.machine.packageRoot, config),
    model: createModel(requireModels(host, config).endpoints.planner),
    workbench: await workspaces.openWritable(base),
    repository: { guide: await guideAt(git, base), files: await git.listFiles(base) },
    observer: { beforeCall() {}, progress() {}, record() {} },
  };
}

async function setUpAndTest(
  host: Host,
  settings: Settings,
  config: Config,
  base: string,
  hasModel: boolean,
): Promise<Diagnosis[]> {
  const { signal } = host;
  const { git } = host.repo;
  const { env } = host.machine;
  // A failed step's output is part of its diagnosis, so it is not logged as well.
  const log = { ...host.log, detail() {} };
  const notices: string[] = [];
  const workspaces = new Workspaces({
    ...{ git, config, signal, log, env, baseCommit: base, cache: null },
    sandbox: await host.machine.sandbox(config),
    root: await host.machine.scratchDir(config),
    prepare: () => preparedSandbox({ ...host, log }, config, settings.commit),
    setupSecrets: () => requireSetupSecrets(host, config),
    onNotice: (notice) => notices.push(notice),
  });
  const project = await Project.at(git, base);
  const site = {
    workspaces,
    settings: config.ci,
    leftovers: new Set<string>(),
    announce: (step: string) => log.info(`Running CI: ${step}`),
  };
  const setupMs = new Map<string | null, number>();
  const search: CommandSearch = {
    ...{ config, project, log },
    candidates: await inferCommands(project, config, env),
    async measure(commands, script) {
      const started = Date.now();
      await workspaces.useCommands(commands).setUp();
      if (!setupMs.has(commands.setup)) setupMs.set(commands.setup, Date.now() - started);
      return script === null ? null : runCiOnBase(site, project, base, script, commands.sources.ci);
    },
    recall: (key) =>
      host.store.read().then(
        (view) => recallRepair(view, key),
        () => null,
      ),
    remember() {},
    async repair(trial, inferred) {
      if (!hasModel) return null;
      workspaces.useCommands(trial.setupFailure ? { ...trial.commands, setup: null, ci: null } : trial.commands);
      return repairCommands(search, trial, inferred, async (talk) =>
        talk(await repairContext(host, config, base, workspaces)),
      );
    },
  };

  const diagnoses = (setup: ProbeResult[], ci: ProbeResult[]) => [
    ...setup.map((result) => ({ check: "setup", ...result })),
    ...ci.map((result) => ({ check: "ci", ...result })),
  ];
  const stopped = (error: unknown) =>
    diagnoses(
      [failedBy(error)],
      [search.candidates[0].ci === null ? NO_CI : unchecked("Setup failed.", "Mend that first.")],
    );
  try {
    const trial = await settleCommands(search);
    if (trial.setupFailure) return stopped(trial.setupFailure);
    const { commands, ci } = trial;
    const ready = `${commandText(commands, "setup")} passed in ${duration(setupMs.get(commands.setup) ?? 0)}.`;
    const notRun = commands.not_run.map(({ check, reason }) => `\`${check}\` ${reason}`).join("; ");
    const proposed = warning("A model proposed these commands, and they work.", "Paste them into .github/harness.yml.");
    return diagnoses(
      [
        passed(commands.setup === null ? "There is nothing to install." : ready),
        ...notices.map((notice) => warning(notice, "Install that version, or provide it in `prepare.command`.")),
      ],
      [
        ci ? ciResult(trial, ci) : NO_CI,
        ...(notRun ? [passed(`These checks of your workflows are left to GitHub: ${notRun}.`)] : []),
        ...(isProposed(commands) ? [{ ...proposed, output: configLines(commands) }] : []),
      ],
    );
  } catch (error) {
    if (error instanceof Failure) return stopped(error);
    throw error;
  } finally {
    await workspaces.dispose();
  }
}

/**
 * Runs setup and CI on the untouched base, as a run would but with no cache, for each project that an issue can be
 * routed to.
 */
export async function* checkBase(
  host: Host,
  settings: Settings,
  base: string,
  hasModel: boolean,
): AsyncGenerator<Diagnosis, void> {
  const { config } = settings;
  addNamedSecrets(host, config);
  const routes = config.projects.some((project) => project.default) ? config.projects : [null, ...config.projects];
  for (const project of routes) {
    const diagnoses = await setUpAndTest(host, settings, withCommands(config, project), base, hasModel);
    yield* diagnoses.map((diagnosis) => ({
      ...diagnosis,
      detail: (project ? `${project.name}: ` : "") + diagnosis.detail,
    }));
  }
}
