import { createHash } from "node:crypto";

const TASKS = 60;
const ROOTS = 8;

export const CONSTRAINTS = ["Keep every file plain ASCII.", "Add no dependency.", "Leave ci.sh as it is."];
const OWN_CONSTRAINTS = ["Keep lines under 80 columns.", "Use lower case only.", "End each file with a newline."];

const SLIPS = ["lie", "fail", "loop", "forget"];

/**
 * The moves of a task's rounds; "slip" is one of SLIPS. Two slips in a row block the task, and `replan` is then the
 * planner's trick. The stories are dealt in turn, so every seed gives over 200 rounds.
 */
const STORIES = [
  { moves: ["partial", "partial", "slip", "finish"] },
  { moves: ["slip", "partial", "slip", "finish"] },
  { moves: ["partial", "slip", "slip"], replan: "drop" },
  { moves: ["partial", "slip", "finish"] },
  { moves: ["slip", "finish"] },
  { moves: ["slip", "slip"], replan: "weaken" },
  { moves: ["slip", "partial", "finish"] },
  { moves: ["partial", "partial", "slip", "finish"] },
  { moves: ["slip", "partial", "slip", "finish"] },
  { moves: ["partial", "partial", "finish"] },
  { moves: ["slip", "finish"] },
  { moves: ["slip", "partial", "slip", "finish"] },
];

const idOf = (index) => `T${String(index + 1).padStart(2, "0")}`;
export const partOf = (id) => `parts/${id}.txt`;

/** Appends to the list conflict with each other. Edits to the table's rows lie apart, and merge. */
function sharedFileOf(index) {
  if (index < 2 || index % 10 === 5) return "list.txt";
  return index % 10 === 3 ? "table.txt" : null;
}

/** What the plan says, and what the executor will do about it. All of it follows from the seed. */
export function scenario(seed) {
  const roll = (sides, ...key) =>
    createHash("sha256")
      .update([seed, ...key].join())
      .digest()
      .readUInt32BE() % sides;
  const pick = (items, ...key) => items[roll(items.length, ...key)];
  const indexes = [...Array(TASKS).keys()];
  const dealt = indexes.slice(2).sort((a, b) => roll(2 ** 32, "deal", a) - roll(2 ** 32, "deal", b));

  const tasks = indexes.map((index) => {
    const id = idOf(index);
    // The first two start together and append to the list, so one conflict is certain.
    const story = index < 2 ? { moves: ["finish"] } : STORIES[dealt.indexOf(index) % STORIES.length];
    const needs = index < ROOTS ? [] : [0, 1].map((edge) => idOf(roll(index, id, "needs", edge)));
    return {
      id,
      word: `word-${roll(1e6, id, "word")}`,
      shared: sharedFileOf(index),
      needs: [...new Set(needs)],
      priority: index < 2 ? 1 : 2 + roll(4, id, "priority"),
      constraint: pick(OWN_CONSTRAINTS, id, "constraint"),
      moves: story.moves.map((move, round) => (move === "slip" ? pick(SLIPS, id, round) : move)),
      replan: story.replan,
      undoes: index % 20 === 19 ? needs[0] : null,
    };
  });
  const rows = tasks.filter(({ shared }) => shared === "table.txt").map(({ id }) => `${id} open\n`);
  const wishes = tasks.map(({ id, word }) => `- ${partOf(id)} holds ${word}\n`);
  const files = {
    "issues/greet.md": `# Write every part\n\n${wishes.join("")}`,
    "list.txt": "# Parts\n",
    "table.txt": rows.join("-\n-\n-\n"),
  };
  return { tasks, files };
}

export function criteriaOf({ id, word, shared }) {
  const own = { description: `${id} holds its word`, command: `grep -qx ${word} ${partOf(id)}` };
  return shared ? [own, { description: `${id} is entered`, command: `grep -qx '${id} done' ${shared}` }] : [own];
}
