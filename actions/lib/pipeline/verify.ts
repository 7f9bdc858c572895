// The gate after each sprint and before every review: the work is checked as a whole, and at the end its proof is measured.
import { Failure } from "../base/failure.js";
import { someOf } from "../base/text.js";
import { withoutBuildOutput } from "../evidence/build-output.js";
import { measureProof } from "../evidence/proof.js";
import { restateRewritten } from "../features/arbiter/arbitrate.js";
import type { Git } from "../git/git.js";
import { checksText } from "../report/warnings.js";
import { typeOf } from "../run/analysis.js";
import { isRecheck } from "../run/follow-up.js";
import type { Run } from "../run/schema.js";
import { acceptSprint } from "../run/sprints.js";
import { hasLaterSprint, openSprint } from "../run/tasks.js";
import { addNotice, enterPhase, headOf } from "../run/transitions.js";
import { sendBack, switchedOffByWork, type ExecuteParts } from "./fix.js";

const MOST_PROOF_ROUNDS = 2;

async function conflictMarkers(git: Git, run: Run): Promise<string | null> {
  const left: string[] = [];
  for (const path of run.fix?.conflicts ?? []) {
    const content = await git.readFile(headOf(run), path);
    if (/^(<{7}|>{7}) [0-9a-f]{40}/m.test(content?.toString() ?? "")) left.push(path);
  }
  return left.length === 0 ? null : `These files still hold conflict markers: ${left.join(", ")}`;
}

async function requireChange(git: Git, run: Run): Promise<void> {
  if ((await git.treeOf(headOf(run))) !== (await git.treeOf(run.base_commit))) return;
  const advice = "If the issue asks for a change, say more exactly what is missing, then start it again.";
  throw new Failure("no_change", `The executor changed nothing, so there is no pull request to open. ${advice}`);
}

/** What the executor is told when its work goes back for proof. Null when it does not go back. */
function proofRequest({ proof, proof_rounds: rounds }: Run, earlierKey?: string): string | null {
  if (proof?.kind !== "unproven" || !proof.is_testable || proof.key === earlierKey || rounds >= MOST_PROOF_ROUNDS)
    return null;
  const listed = (names: string[], what: string) => names.length > 0 && `These new tests ${what}: ${someOf(names)}.`;
  return [
    "Nothing proves the change: every test and check passes on the old source too.",
    listed(proof.guards, "pass without the change"),
    listed(proof.hollow, "assert nothing"),
    listed(proof.skipped, "are skipped"),
    "Add a test that CI runs, which fails without the change and passes with it. If that shows the change to be wrong, " +
      "mend it. If no test can show it, change nothing and say why in `suggestions`.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** A sprint with others after it. The last one is accepted by the checks on the whole work. */
async function verifySprint(parts: ExecuteParts): Promise<void> {
  const { repo, writer, checks } = parts;
  const number = openSprint(writer.run)?.number;
  const checked = await checks.runAll(headOf(writer.run));
  const failures = (await conflictMarkers(repo.git, writer.run)) ?? checked.failures;
  const gone = await switchedOffByWork(parts, headOf(writer.run));
  if (failures !== null || gone.length > 0) return sendBack(parts, checked, failures, gone);
  await writer.save(`sprint ${number}`, (run) => {
    checked.record(run);
    run.fix = null;
    acceptSprint(run, new Date());
  });
  writer.say(`sprint ${number} of ${writer.run.sprints.length} is accepted`);
  await writer.show();
}

/**
 * Green and proven work goes on to a review. Other work goes back to the executor, a bounded number of times. A recheck
 * (of commits that a person pushed) has no fixer, so it goes to review whatever is found.
 */
export async function verify(parts: ExecuteParts): Promise<void> {
  const { repo, config, log, writer, checks } = parts;
  const { git } = repo;
  if (hasLaterSprint(writer.run)) return verifySprint(parts);
  if (typeOf(writer.run) !== "RESEARCH") await requireChange(git, writer.run);
  const checked = await checks.runAll(headOf(writer.run));
  const cleaned = await withoutBuildOutput(git, checks, writer.run);
  if (cleaned) {
    return writer.save("leave out build output", (run) => {
      run.head_commit = cleaned.commit;
      addNotice(run, cleaned.notice);
    });
  }

  const hasFixer = !isRecheck(writer.run.follow.current);
  const failures = (await conflictMarkers(git, writer.run)) ?? checked.failures;
  const gone = hasFixer ? await switchedOffByWork(parts, headOf(writer.run)) : [];
  if (hasFixer && (failures !== null || gone.length > 0)) return sendBack(parts, checked, failures, gone);
  if (failures === null && (await restateRewritten(parts))) return;

  const earlierKey = writer.run.proof?.key;
  const recordProof = await measureProof({ git, checks, config }, writer.run);
  await writer.save(failures === null ? "checks pass" : "checks fail", (run) => {
    checked.record(run);
    recordProof(run);
    acceptSprint(run, new Date());
    run.unclaimed_paths = [];
    const request = hasFixer ? proofRequest(run, earlierKey) : null;
    const detail = request ?? failures;
    run.fix = detail === null ? null : { cause: request ? "proof" : "checks", detail, conflicts: [], rounds: 0 };
    if (request) run.proof_rounds += 1;
    enterPhase(run, request ? "fixing" : "reviewing", new Date());
  });
  const { fix } = writer.run;
  if (fix?.cause !== "proof") return writer.say(failures === null ? checksText(writer.run) : "the checks fail");
  writer.say("nothing proves the change, so the work goes back to the executor");
  log.detail("Why it goes back", fix.detail ?? "");
}
