import { forEachChild, parse, type SyntaxNode } from "unbash";

const DRAINED_BYTES = 16_000_000;

/**
 * `head` and `grep -q` stop reading early, which breaks the writer's pipe. So the rest is read for them, and the writer
 * ends with its own status. Only a writer with no end, such as `yes`, is still cut off, and that is no failure.
 */
const PIPE_FUNCTIONS =
  `_drain() { local status=$?; command -p head -c ${DRAINED_BYTES} >/dev/null; return $status; }; ` +
  "_unless_cut_off() { local status=$?; ((status == 141)) || return $status; }; ";

function withDrainedPipes(script: string): string {
  const insertions: [position: number, text: string][] = [];
  const visit = (node: SyntaxNode): void => {
    // Inside escaped backticks, positions refer to another text.
    if (node.type === "Script" && (node.errors?.length || node.source !== undefined)) return;
    if (node.type !== "Pipeline") return forEachChild(node, visit);
    for (const [index, part] of node.commands.entries()) {
      const isWriter = part.type === "Command" && index < node.commands.length - 1;
      const ending = (isWriter ? " || _unless_cut_off" : "") + (index > 0 ? "; _drain" : "");
      if (ending) insertions.push([part.pos, "{ "]);
      visit(part);
      if (ending) insertions.push([part.end, `${ending}; }`]);
    }
  };
  visit(parse(script));
  if (insertions.length === 0) return script;
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([at, text], index) => text + script.slice(at, insertions[index + 1]?.[0]));
  return PIPE_FUNCTIONS + script.slice(0, insertions[0]?.[0]) + pieces.join("");
}

/** A script that fails as a `shell: bash` step does in Actions: at its first failing line, or anywhere in a pipe. */
export function strictScript(script: string): string {
  return `set -eo pipefail; ${withDrainedPipes(script)}`;
}
