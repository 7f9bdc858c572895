import { shellWord } from "../../base/text.js";

const PROGRAM = "/.supervisor";

/**
 * The first process of a shared sandbox. Commands cannot reach it: the kernel drops their signals to a namespace's first
 * process, and closes the memory and descriptors of a program that may be run but not read. It has no environment, so
 * nothing in the workspace is loaded into it. It ends at once if it is not first, or is open to its children.
 *
 * Each command opens the output anew, since a flag such as O_NONBLOCK would otherwise outlast it. The last mark is
 * written when no other process is left, so no command can learn it in time to write it first.
 */
const SCRIPT = `
exec <&3 3<&- 2>/dev/null
[[ $$ == 1 ]] && ! (: </proc/1/environ) || exit
take() { IFS= read -rd '' "$1"; }
SHLVL=0
take assignments
while take first && take last && take command; do
  (
    set -- "$first"
    eval "export -- $assignments" && printf %s "$1" || exit
    exec bash -c 'eval "$(</proc/self/fd/3)" 3<&-' 2>&1
  ) </dev/null >/proc/self/fd/1 3<<<"$command"
  status=$?
  while kill -KILL -1; do :; done
  printf '%s%03d' "$last" "$status"
done`;

export const SUPERVISOR = {
  /** `bash` is the descriptor on which bwrap finds a copy of that program. */
  options: (bash: string) => ["--as-pid-1", "--perms", "0111", "--ro-bind-data", bash, PROGRAM],
  argv: [PROGRAM, "--norc", "-c", SCRIPT],
  /** What it is sent first: the variables of every command. */
  greeting(variables: Record<string, string>): string {
    const assignments = Object.entries(variables).map(([name, value]) => shellWord(`${name}=${value}`));
    return `${assignments.join(" ")}\0`;
  },
};
