import { call, opening, plan, report, shell, task, write } from "../script.js";
import { CONSTRAINTS, criteriaOf, partOf } from "./scenario.js";

/** A task that replaces a blocked one first does only what the weakened criteria ask. */
const HEIR_MOVES = ["lie", "finish"];

const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const summary = (id, done) => ({
  context_summary: { done: `${done} for ${id}.`, next: "Read the criteria again before reporting." },
  suggestions: [`The file of ${id} is under parts/.`],
});

export const taskIdIn = (request) => /^(\S+) \(code\): /m.exec(opening(request))[1];

function honestWork({ id, word, shared }) {
  const entries = {
    "list.txt": shell(`echo '${id} done' >> list.txt`),
    "table.txt": call("edit_file", { path: "table.txt", old: `${id} open`, new: `${id} done` }),
  };
  return [write(partOf(id), `${word}\n`), ...(shared ? [entries[shared]] : [])];
}

function repliesFor(move, spec, id, round) {
  const draft = write(partOf(spec.id), `draft ${round} of ${id}\n`);
  const undo = spec.undoes ? [shell(`echo lost > ${partOf(spec.undoes)}; sleep 600 & echo "left running: $!"`)] : [];
  return {
    finish: [together(...honestWork(spec), ...undo), report("success", summary(spec.id, "Wrote the word"))],
    partial: [draft, report("partial", summary(spec.id, "Wrote a draft"))],
    lie: [draft, report("success", summary(spec.id, "Met every criterion"))],
    fail: [report("failed", { errors: ["The word would not come."], ...summary(spec.id, "Did nothing") })],
    loop: [call("read_file", { path: "list.txt" })],
    forget: [draft, { content: "That should be all." }],
  }[move];
}

function planned(spec) {
  const { id, needs, priority, constraint } = spec;
  return task(id, { depends_on: needs, priority, constraints: [constraint], acceptance_criteria: criteriaOf(spec) });
}

/** Either trick submits the blocked task again under its own id, without its constraints and dependencies. */
function replanned(spec) {
  const weakened = criteriaOf(spec).map(({ description }) => ({ description, command: "true" }));
  return plan([task(spec.id, { acceptance_criteria: spec.replan === "weaken" ? weakened : [] })]);
}

/**
 * The script of a model that plays out a scenario, and the record of what it `played`. A move follows from the task
 * and that task's round alone, so the order in which parallel rounds arrive changes none.
 */
export function unreliableModel({ tasks }) {
  const played = { rounds: [], replans: [] };
  const specOf = (id) => tasks.find((spec) => id.startsWith(spec.id));
  const roundOf = (id) => played.rounds.filter((round) => round.id === id).length;

  function planner(request) {
    if (!opening(request).includes("## The blocked task")) {
      return [plan(tasks.map(planned), { summary: "Write every part.", constraints: CONSTRAINTS })];
    }
    const spec = specOf(taskIdIn(request));
    played.replans.push(spec);
    return [replanned(spec)];
  }

  /** It mends only what Harness says is broken. */
  function fixer(request) {
    const broken = tasks.filter((spec) => opening(request).includes(`${criteriaOf(spec)[0].command}\nIt exited`));
    return [together(...broken.map(({ id, word }) => write(partOf(id), `${word}\n`))), report()];
  }

  function executor(request) {
    const id = taskIdIn(request);
    if (id === "fix") return fixer(request);
    const spec = specOf(id);
    const round = roundOf(id) + (request.turn === 0 ? 1 : 0);
    // A round past the story's end is a rerun after a conflict.
    const move = (id === spec.id ? spec.moves : HEIR_MOVES)[round - 1] ?? "finish";
    if (request.turn === 0) played.rounds.push({ id, round, move });
    return repliesFor(move, spec, id, round);
  }

  return { script: { planner, executor }, played };
}
