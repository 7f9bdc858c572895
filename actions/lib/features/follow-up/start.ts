import type { Config } from "../../config/schema.js";
import { commitTree, mergeTrees } from "../../git/commits.js";
import type { FollowRequest } from "../../run/follow-up-schema.js";
import { followUpOf, isRecheck, rejectionOf, textOf } from "../../run/follow-up.js";
import type { Run } from "../../run/schema.js";
import { enterPhase } from "../../run/transitions.js";
import type { Host } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { conflictText, isAboutMovedBase } from "../publish/final-checks.js";
import { readThreads } from "./answer.js";
import { asksOf } from "./asks.js";
import { checkRequests, failedChecks } from "./failed-checks.js";
import { fetchBranchState, requireOpenPull } from "./pull.js";

/** The instructions of the last follow-up, if it failed. A `fix` with no instruction tries them again. */
function lastFailedRequests({ follow }: Run): FollowRequest[] {
  const ids = follow.history.at(-1)?.outcome === "failed" ? (follow.history.at(-1)?.asks ?? []) : [];
  return (follow.asked ?? [])
    .filter(({ id, kind }) => ids.includes(id) && kind === "instruction")
    .map((ask) => ({ id: ask.id, kind: "fix", by: ask.messages[0]?.by ?? null, text: textOf(ask) }));
}

/**
 * Collects what the fixer is asked. For a person's `fix` it adds the failed checks' logs, so that they need not paste
 * them. The sweeper's requests already have logs.
 */
async function gatherAsks(
  { github, log }: Pick<Host, "github" | "log">,
  run: Run,
  requests: FollowRequest[],
  head: string,
) {
  const has = (wanted: FollowRequest["kind"]) => requests.some(({ kind }) => kind === wanted);
  const rejection = has("fix") ? rejectionOf(run, head) : null;
  const { ask_count: idsUsed } = run.follow;
  const isBareFix = has("fix") && requests.every(({ text }) => text.trim() === "");
  const own = [
    ...requests,
    ...(isBareFix ? lastFailedRequests(run) : []),
    ...checkRequests(rejection === null ? [] : [{ name: "The recheck", output: rejection }]),
  ];
  if (github === null || run.pull === null || !(has("fix") || has("review")))
    return asksOf(own, [], () => false, idsUsed);
  const failed = has("fix") && !has("checks") ? await failedChecks(github, log, head) : null;
  const { threads, isWriter } = await readThreads(github, run.pull.number, ({ resolved }) => !resolved);
  return asksOf([...own, ...(failed ? await failed() : [])], threads, isWriter, idsUsed);
}

interface StartParts extends Pick<Host, "repo" | "github" | "log"> {
  config: Config;
  writer: RunWriter;
}

/** The plan stage of a follow-up. It keeps the plan, and pins the branch's head and what people ask for. */
export async function startFollowUp({ repo, github, log, config, writer }: StartParts): Promise<void> {
  const { git } = repo;
  const { requests } = followUpOf(writer.run);
  const rechecks = isRecheck(writer.run.follow.current);
  const pull = await requireOpenPull(github, writer);
  const baseBranch = pull?.baseBranch ?? writer.run.base_branch;
  const { head, tip, base } = await fetchBranchState({ repo, github }, config, writer.run, baseBranch);
  const gathered = await gatherAsks({ github, log }, writer.run, requests, head);

  const merge = rechecks || tip === base ? null : await mergeTrees(git, base, head, tip);
  const conflict = merge?.clean === false ? merge : null;
  // This commit omits the head's history, which every later job would otherwise have to fetch.
  const [tree, parent] = conflict ? [conflict.tree, tip] : [`${head}^{tree}`, base];
  const origin = await commitTree(git, tree, [parent], "The pull request as it now is", new Date());
  const phase = rechecks ? "executing" : conflict || gathered.asks.length > 0 ? "fixing" : "reconciling";

  await writer.save("follow up", (run) => {
    Object.assign(followUpOf(run), { head, base, origin }, gathered);
    run.follow.ask_count = Math.max(run.follow.ask_count, ...gathered.asks.map(({ id }) => Number(id.slice(1))));
    Object.assign(run, { base_branch: baseBranch, base_commit: parent, head_commit: origin });
    run.notices = run.notices.filter((notice) => !isAboutMovedBase(notice));
    const detail = conflict && `${baseBranch} has moved, and is merged in.\n\n${conflictText(conflict.conflicts)}`;
    const cause = gathered.asks.length > 0 ? "request" : "base";
    if (phase === "fixing") run.fix = { cause, detail, conflicts: conflict?.conflicts ?? [], rounds: 0 };
    enterPhase(run, phase, new Date());
  });
  writer.say(`${rechecks ? "rechecking" : "following up on"} ${writer.run.branch} at ${head.slice(0, 7)}`);
}
