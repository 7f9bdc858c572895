import { shellWord } from "../../base/text.js";
import type { TestRunner } from "./runner.js";

/**
 * `enter` adds the hooks to the variables, after whatever the repository put there. A runner calls `leave` before its
 * tests start, so they see their usual environment, and a runner that they start is not recorded.
 */
const FUNCTIONS = `
node_hook="--require \\"$HARNESS_RESULTS/node_modules/hook.cjs\\""
python_hook=$HARNESS_RESULTS/python
without() {
  local variable=$1 entry=$3$2$3 separator=$3
  rest=$separator\${!variable-}$separator
  while [[ $rest == *"$entry"* ]]; do rest=\${rest%%"$entry"*}$separator\${rest#*"$entry"}; done
  rest=\${rest#"$separator"}
  rest=\${rest%"$separator"}
}
drop() { without "$@"; if [[ $rest ]]; then export "$1=$rest"; else unset "$1"; fi; }
drop_hooks() { drop NODE_OPTIONS "$node_hook" " "; drop PYTHONPATH "$python_hook" :; }
enter() {
  drop_hooks
  export NODE_OPTIONS="\${NODE_OPTIONS:+$NODE_OPTIONS }$node_hook" PYTHONPATH="$python_hook\${PYTHONPATH:+:$PYTHONPATH}"
}
leave() { drop_hooks; drop PATH "$HARNESS_RESULTS/bin" :; export -n HARNESS_RESULTS; }
new_log() { log=$(mktemp "$HARNESS_RESULTS/logs/$1.XXXXXX"); }
`;

/** A version manager's shim may call our shim again in the same process. Ours then removes itself from PATH. */
const FIND_PROGRAM = `
[[ \${HARNESS_SHIM-} != "$$ $name" ]] || drop PATH "$HARNESS_RESULTS/bin" :
export HARNESS_SHIM="$$ $name"
without PATH "$HARNESS_RESULTS/bin" :
real=$(PATH=$rest type -P "$name") || { echo "$name: command not found" >&2; exit 127; }
`;

/** A script that gives these variables a default must not mistake our value for the user's. The shims add it later. */
const SETS_DEFAULT = /(NODE_OPTIONS|PYTHONPATH)( *[?]=|:-|:=)/;
const MAKE = `! grep -qsE '${SETS_DEFAULT.source}' GNUmakefile [Mm]akefile || drop_hooks`;

/** The files of the recording's folder, which commands see as `dir`. */
export function filesFor(runners: TestRunner[], dir: string): [path: string, text: string][] {
  const start = `#!/usr/bin/env bash\nexport HARNESS_RESULTS=${shellWord(dir)}\n. "$HARNESS_RESULTS/functions.sh"`;
  const shims = [["make", MAKE], ...runners.flatMap(({ shims = {} }) => Object.entries(shims))];
  return [
    ["functions.sh", FUNCTIONS],
    ...runners.flatMap(({ files = {} }) => Object.entries(files)),
    ...shims.map(([name, body]): [string, string] => [
      `bin/${name}`,
      `${start}\nname=${name}${FIND_PROGRAM}${body}\nexec "$real" "$@"\n`,
    ]),
  ];
}

/** Turns the recording on for a script. It is one line, so that bash's messages give the script's own line numbers. */
export function preludeFor(runners: TestRunner[], dir: string, script: string): string {
  const once = [
    // A script may ask whether a program is installed.
    'for shim in "$HARNESS_RESULTS"/bin/*; do type -P "${shim##*/}" || set -- "$@" "$shim"; done; rm -f "$@"',
    ...runners.flatMap(({ prelude }) => prelude ?? []),
    ': >"$HARNESS_RESULTS/started"',
    '. "$HARNESS_RESULTS/functions.sh"',
  ];
  const hooks = SETS_DEFAULT.test(script)
    ? ":"
    : 'enter; printf "export %s=%q; " NODE_OPTIONS "$NODE_OPTIONS" PYTHONPATH "$PYTHONPATH"';
  return [
    `export HARNESS_RESULTS=${shellWord(dir)}`,
    `eval "$({ ${once.join("; ")}; } &>/dev/null; ${hooks})"`,
    'PATH="$HARNESS_RESULTS/bin:$PATH"; ',
  ].join("; ");
}
