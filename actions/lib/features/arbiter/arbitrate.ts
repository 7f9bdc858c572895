import { runArbiter, type Question } from "../../agent/roles/arbiter.js";
import { Failure } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { recordResults, type Checks } from "../../evidence/checks.js";
import { rewrittenCriteria } from "../../evidence/proof.js";
import { diffText } from "../../git/commits.js";
import { oneLine } from "../../report/escape.js";
import { amend, disputesOn, LONGEST_REASON, type Change } from "../../run/amendments.js";
import { followUpOf, isRequest, textOf } from "../../run/follow-up.js";
import type { Amendment } from "../../run/protocol.js";
import type { Criterion, Run } from "../../run/schema.js";
import { statementsOf } from "../../run/statements.js";
import { disputesAbout, testsNamed } from "../../run/switched-off.js";
import { commandsOf, criteriaOf } from "../../run/tasks.js";
import { addNotice, headOf } from "../../run/transitions.js";
import type { AgentRunner } from "../../runtime/agent-runner.js";
import type { Repository } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { changesOf, formProblem, proofProblem } from "./ruling.js";

export interface ArbiterParts {
  repo: Repository;
  writer: RunWriter;
  checks: Checks;
  agents: AgentRunner;
}

const REFUSED = "Harness refused that.";

const idsOf = (some: { id: string }[]) => some.map(({ id }) => id);

/** One conversation with the arbiter. If it ends with no ruling that code accepts, nothing changes. */
async function askArbiter(
  { repo: { git }, agents }: ArbiterParts,
  run: Run,
  question: Question,
  work: string,
  problemWith: (changes: Change[]) => Promise<string | null> | string | null,
): Promise<{ changes: Change[]; answer: string }> {
  const diff = await diffText(git, run.base_commit, work);
  let refused = "";
  // A test's name is no criterion, although a criterion's command may hold it.
  const read = (ruling: Amendment) => ("tests" in question ? ruling.changes : changesOf(run, ruling));
  const purpose = !("requests" in question) ? "dispute" : `criteria for ${idsOf(question.requests).join(", ")}`;
  const outcome = await agents.read({ role: "arbiter", purpose, commit: work }, (context) =>
    runArbiter(context, {
      run,
      question,
      diff,
      async judge(ruling) {
        const problem = await problemWith(read(ruling));
        const reasons = ruling.changes.map(({ criterion, reason }) => `${criterion} (${reason})`).join(", ");
        if (problem) refused = `It would have amended ${reasons}. ${REFUSED} ${problem}`;
        return problem;
      },
    }),
  );
  if (outcome.kind === "stopped") return { changes: [], answer: refused || `It gave no ruling. ${outcome.reason}` };
  const answer = [outcome.value.summary, refused].filter(Boolean).join(" ") || "The check says what the request says.";
  return { changes: read(outcome.value), answer };
}

/**
 * Has the arbiter rule on the open disputes about these criteria, and saves the ruling. `alongside` runs in that save,
 * and is given the rulings that kept a check, as text for the executor.
 */
export async function settleDisputes(
  parts: ArbiterParts,
  criteria: Criterion[],
  work: string,
  alongside: (run: Run, ruling: { amended: boolean; kept: string }) => void,
): Promise<void> {
  const { repo, writer, checks } = parts;
  const disputes = disputesOn(writer.run, criteria, null);
  const ids = [...new Set(disputes.map(({ criterion }) => criterion))];
  const measured = structuredClone(writer.run);
  const disputed = criteriaOf(measured).filter(({ id }) => ids.includes(id));
  recordResults(disputed, "after", await checks.runCommands(work, commandsOf(disputed)));
  const evidence = { git: repo.git, checks, run: measured, work };
  const { changes, answer } = await askArbiter(
    parts,
    measured,
    { disputes },
    work,
    (proposed) => formProblem(proposed, ids) ?? proofProblem(evidence, proposed),
  );

  const changeTo = (id: string) => changes.find(({ criterion, action }) => criterion === id && action !== "add");
  const kept = ids.filter((id) => !changeTo(id));
  // A criterion that is added takes over from one that is retired, so it joins that one's task.
  const placed = changes.map((change) =>
    change.action === "add" && !ids.includes(change.criterion) ? { ...change, criterion: ids[0] ?? "" } : change,
  );
  await writer.save(`arbiter on ${ids.join(", ")}`, (run) => {
    for (const dispute of disputesOn(run, criteria, null)) {
      const change = changeTo(dispute.criterion);
      dispute.outcome = change ? "amended" : "kept";
      dispute.answer = clip(change?.reason ?? answer, LONGEST_REASON);
    }
    amend(run, placed, { by: null, requests: [] });
    const refusal = `The arbiter has ruled that ${kept.join(", ")} stays as it is, so meet it. ${answer}`;
    alongside(run, { amended: changes.length > 0, kept: kept.length > 0 ? refusal : "" });
  });
  for (const id of ids) {
    const change = changeTo(id);
    writer.say(`the arbiter ${change ? "amends" : "keeps"} ${id}. ${oneLine(change?.reason ?? answer, 300)}`);
  }
}

/** Has the arbiter rule on the open disputes about these tests, which the work switches off. */
export async function settleTestDisputes(parts: ArbiterParts, gone: string[]): Promise<void> {
  const { writer } = parts;
  const tests = disputesAbout(writer.run, gone, "open").map(({ name, reason }) => ({
    reason,
    names: testsNamed(gone, name),
  }));
  const disputed = tests.flatMap(({ names }) => names);
  const { changes, answer } = await askArbiter(parts, writer.run, { tests }, headOf(writer.run), (proposed) => {
    const stray = proposed.find(
      ({ criterion, action }) => action === "add" || testsNamed(disputed, criterion).length === 0,
    );
    return stray ? `"${stray.criterion}" is none of the disputed tests. Retire those that may go, by name.` : null;
  });

  const changeTo = (test: string) => changes.find(({ criterion }) => testsNamed(disputed, criterion).includes(test));
  await writer.save("arbiter on tests", (run) => {
    for (const dispute of disputesAbout(run, gone, "open")) {
      dispute.retired = testsNamed(gone, dispute.name).filter(changeTo);
      dispute.answer = clip(changeTo(dispute.retired[0] ?? "")?.reason ?? answer, LONGEST_REASON);
    }
  });
  for (const { name, retired, answer: reason } of disputesAbout(writer.run, disputed, "ruled"))
    writer.say(
      `the arbiter ${retired.length > 0 ? "retires" : "keeps"} ${oneLine(name)}. ${oneLine(reason ?? "", 300)}`,
    );
}

/** Before the fixer starts on people's requests, the arbiter brings the specs and criteria in line with them. */
export async function reviseForRequests(parts: ArbiterParts): Promise<void> {
  const { run } = parts.writer;
  const requests = run.follow.current?.asks.filter(isRequest) ?? [];
  if (requests.length === 0 || run.follow.current?.revised) return;
  const ids = idsOf([...criteriaOf(run), ...(run.analysis?.specs ?? []), ...statementsOf(run)]);
  const { changes } = await askArbiter(parts, run, { requests, rewritten: [] }, headOf(run), (proposed) =>
    formProblem(proposed, ids),
  );
  // The old description would be untrue of a new command.
  const described = changes.map((change) => ({
    ...change,
    description: change.description || `As asked: ${oneLine(requests.map(textOf).join(" "), 300)}`,
  }));
  await parts.writer.save("criteria for the requests", (saved) => {
    amend(saved, described, { by: null, requests: idsOf(requests) });
    followUpOf(saved).revised = true;
  });
  const changed = parts.writer.run.amendments.slice(run.amendments.length).map(({ criterion }) => criterion);
  const outcome = changed.length > 0 ? `amends ${changed.join(", ")}` : "keeps every criterion";
  parts.writer.say(`for ${idsOf(requests).join(", ")}, the arbiter ${outcome}`);
}

/**
 * A fixer can keep a test's name and invert it, and the criterion would then pass under a description that is no longer
 * true. So the arbiter restates such a criterion, or else the pull request says that its test was rewritten. Returns
 * whether there was any.
 */
export async function restateRewritten(parts: ArbiterParts): Promise<boolean> {
  const { repo, writer, checks } = parts;
  const { run } = writer;
  const { asks = [], origin } = run.follow.current ?? {};
  const requests = asks.filter(isRequest);
  if (!origin || requests.length === 0) return false;
  const ids = idsOf(requests);
  const notice = (id: string) =>
    `The work on ${ids.join(", ")} rewrote the test behind criterion ${id}. As it was, that test now fails.`;
  const isDealtWith = ({ id }: Criterion) =>
    run.notices.includes(notice(id)) ||
    run.amendments.some((record) => record.criterion === id && record.requests.some((each) => ids.includes(each)));
  if (criteriaOf(run).every(isDealtWith)) return false;
  const rewritten = (await rewrittenCriteria(repo.git, checks, run, origin)).filter(
    (criterion) => !isDealtWith(criterion),
  );
  if (rewritten.length === 0) return false;

  const allowed = idsOf([...rewritten, ...(run.analysis?.specs ?? [])]);
  const { changes } = await askArbiter(parts, run, { requests, rewritten }, headOf(run), (proposed) =>
    formProblem(proposed, allowed),
  );
  await writer.save("criteria for the rewritten tests", (saved) => {
    amend(saved, changes, { by: null, requests: ids });
    for (const { id } of rewritten)
      if (!changes.some(({ criterion }) => criterion === id)) addNotice(saved, notice(id));
  });
  return true;
}

/** When work cannot get past a check that an agent holds to be wrong, a person decides. Otherwise this is null. */
export function deadlock(run: Run, failing: Criterion[], output: string, gone: string[] = []): Failure | null {
  const disputed = disputesOn(run, failing, "kept").filter(
    ({ by, answer }) => by !== "harness" || answer.includes(REFUSED),
  );
  const tests = disputesAbout(run, gone, "ruled").map(({ name }) => name);
  if (disputed.length + tests.length === 0) return null;
  const ids = [...new Set(disputed.map(({ criterion }) => criterion))];
  const fault = ids.length > 0 ? `fails ${ids.join(", ")}` : `switches off ${tests.join(", ")}`;
  const summary = `The work ${fault}, and the agents do not agree that the check is right. Please decide. The work is kept.`;
  return new Failure("disputed", `${summary}\n\n${output}`);
}
