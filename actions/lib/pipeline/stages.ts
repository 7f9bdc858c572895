import { once } from "../base/once.js";
import { waitUntil } from "../base/waits.js";
import { configFor, projectOf } from "../config/projects.js";
import type { Config } from "../config/schema.js";
import { Checks } from "../evidence/checks.js";
import { finishFollowUp } from "../features/follow-up/finish.js";
import { startFollowUp } from "../features/follow-up/start.js";
import { JobMemory } from "../features/memory/job-memory.js";
import { profilesAt } from "../features/profiles/choose.js";
import { requireRun, takeSlot, type RunRequest } from "../features/queue/requests.js";
import { canInherit, canTake } from "../run/lease.js";
import type { Owner, Phase, Run } from "../run/schema.js";
import { awaitsCommand, hasEnded, isAtWork } from "../run/transitions.js";
import { AgentRunner } from "../runtime/agent-runner.js";
import { alertingLog } from "../runtime/alerts.js";
import type { Host } from "../runtime/host.js";
import { JobWorkspaces } from "../runtime/job-workspaces.js";
import { McpServers } from "../runtime/mcp-servers.js";
import { keptCommits, RunWriter } from "../runtime/run-writer.js";
import { addNamedSecrets } from "../runtime/secret-variables.js";
import { settingsAt, type Settings } from "../runtime/settings.js";
import { Claim, LeaseLost } from "../state/claim.js";
import { admit, runIdOf, type Admitted } from "./admit.js";
import { briefer } from "./briefing.js";
import { builtInChecks } from "./built-in-checks.js";
import type { IssueTarget } from "./event.js";
import { execute } from "./execute.js";
import { Executor } from "./executor.js";
import { plan } from "./plan.js";
import { reconcile } from "./reconcile.js";
import { review } from "./review.js";
import { recordStop } from "./stop.js";

export type Stage = "plan" | "execute" | "review" | "reconcile";

const STAGE_OF: Record<Phase, Stage | null> = {
  planning: "plan",
  executing: "execute",
  fixing: "execute",
  reviewing: "review",
  reconciling: "reconcile",
  done: null,
};

/** "Re-run failed jobs" starts at the job that failed, with no plan job before it to resume the run. */
function isRerunOf(owner: Owner, earlier: Owner | null): boolean {
  if (owner.kind !== "workflow" || earlier?.kind !== "workflow") return false;
  return earlier.run_id === owner.run_id && earlier.attempt < owner.attempt;
}

function isDue(run: Run, stage: Stage, owner: Owner): boolean {
  if (STAGE_OF[run.phase] !== stage || hasEnded(run.status) || !canTake(run.lease, owner, new Date())) return false;
  return isAtWork(run.status) || (isRerunOf(owner, run.last_owner) && !awaitsCommand(run));
}

/** Puts together the parts that one process needs for its work on one run. Each stage takes those that it names. */
export function openJob(outer: Host, claim: Claim, config: Config) {
  const host = { ...outer, log: alertingLog(outer, claim) };
  const { repo, machine } = host;
  addNamedSecrets(host, config);
  const memory = new JobMemory(host, config, claim);
  const writer = new RunWriter(outer, claim, config, memory);
  const workspaces = new JobWorkspaces(host, config, writer);
  const mcp = new McpServers({ ...host, signal: writer.signal }, config);
  const profiles = once(() => profilesAt(repo.git, writer.run.config_commit, machine.packageRoot));
  const agents = new AgentRunner(
    host,
    config,
    writer,
    workspaces,
    briefer(host, { config, writer, memory, mcp, profiles }),
  );
  const checks = new Checks(
    { ...host, git: repo.git, env: machine.env, config, writer, workspaces },
    builtInChecks(host, config, writer, mcp),
  );
  const executor = new Executor({ ...host, config, writer, workspaces, checks, agents });

  async function dispose(): Promise<void> {
    writer.close();
    await mcp.close();
    await workspaces.close();
  }
  return { ...host, config, memory, writer, workspaces, profiles, agents, checks, executor, dispose };
}

export type Job = ReturnType<typeof openJob>;

const RUN_STAGE: Record<Stage, (job: Job) => Promise<void>> = { plan, execute, review, reconcile };

/** A follow-up changes an open pull request. It starts and ends differently, but is written and reviewed the same way. */
const FOLLOW_UP_STAGE: typeof RUN_STAGE = { ...RUN_STAGE, plan: startFollowUp, reconcile: finishFollowUp };

async function runStages(job: Job, only: Stage | "all"): Promise<void> {
  const { repo, memory, writer } = job;
  await repo.branches.need(writer.run.base_commit);
  for (const commit of keptCommits(writer.run)) await repo.branches.need(commit, writer.run.base_commit);
  await memory.restore();
  if (only === "all" || only === "plan") await writer.show();

  for (;;) {
    const due = STAGE_OF[writer.run.phase];
    if (due === null || (only !== "all" && only !== due)) return;
    writer.signal.throwIfAborted();
    await (writer.run.follow.current ? FOLLOW_UP_STAGE : RUN_STAGE)[due](job);
    if (!writer.claim.held) return;
    await writer.show();
    if (only !== "all") return;
  }
}

/** A person may set a command in the config after the plan was made, often because the run told them to. */
function takeConfiguredCommands({ plan }: Run, config: Config): void {
  for (const key of ["setup", "ci"] as const) {
    const { command } = config[key];
    if (!plan?.origin || command === undefined) continue;
    plan[`${key}_command`] = command || null;
    plan.origin.sources[key] = { kind: "config", files: [] };
  }
}

/** Does one stage of a claimed run, or all that remain, and returns the run. A failure is recorded in it, not thrown. */
export async function runClaimed(host: Host, claim: Claim, only: Stage | "all"): Promise<Run> {
  const { config } = await settingsAt(host.repo, claim.run.config_commit);
  const project = projectOf(config.projects, claim.run)?.name ?? null;
  if (claim.run.plan === null) claim.withNextSave((run) => void (run.project = project));
  const own = configFor(config, claim.run);
  takeConfiguredCommands(claim.run, own);
  claim.withNextSave((run) => takeConfiguredCommands(run, own));
  const job = openJob(host, claim, own);
  try {
    const goesOn = await runStages(job, only).catch((error: unknown) => recordStop(job, error));
    if (!goesOn) return claim.run;
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
    host.log.warn(error.message);
    return (await (await host.store.read()).run(claim.run.issue_id)) ?? claim.run;
  } finally {
    await job.dispose();
  }
  // The stop aborted the job's parts, so the rest needs new ones.
  return runClaimed(host, claim, only);
}

async function claimStage(
  host: Pick<Host, "repo" | "worker" | "store">,
  seen: Run,
  stage: Stage,
): Promise<Claim | null> {
  const id = seen.issue_id;
  const settings = await settingsAt(host.repo, seen.config_commit);
  if (
    isAtWork(seen.status) &&
    canInherit(seen.lease, host.worker.owner, new Date(), settings.config.server.stall_timeout_ms)
  )
    return Claim.inherit(host.store, seen, await (await host.store.lastSeen()).queue());

  const { run, queue, taken } = await host.store.writeOnLatest(`${id}: claim ${stage}`, async (draft) => {
    const run = await requireRun(draft, id);
    const taken = isDue(run, stage, host.worker.owner) && takeSlot(host, settings, draft, run, new Date());
    return { run, queue: draft.queue, taken };
  });
  return taken && run.lease !== null ? new Claim(host.store, run, queue) : null;
}

/** A number may also be that of the run's pull request. */
export async function runOfIssue({ store }: Pick<Host, "store">, target: IssueTarget | null): Promise<Run | null> {
  if (target === null) return null;
  const view = await store.read();
  const ofPull = (await view.queue()).pulls.find((pull) => pull.number === target);
  return view.run(ofPull?.issue_id ?? (await runIdOf(view, target)));
}

/** What every job after the plan job does. If its stage is not due, it only reads the run, and fetches no code. */
export async function runStageIfDue(host: Host, target: IssueTarget | null, stage: Stage) {
  const seen = await runOfIssue(host, target);
  const claim = seen && isDue(seen, stage, host.worker.owner) ? await claimStage(host, seen, stage) : null;
  if (claim) return { run: await runClaimed(host, claim, stage), worked: true };
  host.log.info(`There is nothing to ${stage}.`);
  return { run: seen, worked: false };
}

/** Takes an admitted run as far as it goes in this process: through every stage, and through its retries. */
export async function runInProcess(
  host: Host,
  admitted: Admitted,
  request: RunRequest,
  settings: Settings,
): Promise<Run> {
  while (admitted.claim) {
    const run = await runClaimed(host, admitted.claim, "all");
    // A follow-up that has just failed needs one more pass, to report the failure on its pull request.
    if (run.follow.current?.failure && isAtWork(run.status) && admitted.claim.held && !host.signal.aborted) continue;
    if (run.next_retry_at === null) return run;
    const delay = Math.max(0, Date.parse(run.next_retry_at) - Date.now());
    host.log.warn(
      `${run.issue_id}: attempt ${run.attempt} failed; the next starts in ${Math.ceil(delay / 1000)} s. ${run.error}`,
    );
    await waitUntil(run.next_retry_at, host.signal);
    if (host.signal.aborted) return run;
    admitted = await admit(host, { ...request, authority: "resume" }, settings);
  }
  return admitted.run;
}
