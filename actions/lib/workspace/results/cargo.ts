import { stripVTControlCharacters } from "node:util";
import type { TestRun, TestRunner, TestStatus } from "./runner.js";

/**
 * Cargo names a test program on one stream and its tests on the other. To keep their order both go through one pipe,
 * and Cargo's own lines are then sent back to standard error. The relay stops at a mark, since a process that a test
 * left behind may hold the pipe open. `--quiet` is dropped because it hides the tests' names.
 */
const SHIM = `
arguments=() subcommand=
for argument; do
  case $argument in
    --no-run | --list | -h | --help | --format* | --message-format*) exec "$real" "$@" ;;
    -q | --quiet | --no-fail-fast) continue ;;
  esac
  arguments+=("$argument")
  [[ $subcommand || $argument == [-+]* ]] || { subcommand=$argument; arguments+=(--no-fail-fast); }
done
[[ $subcommand == test || $subcommand == t ]] || exec "$real" "$@"
leave
new_log cargo
own_line=$'^(\\e[[0-9;]*m)*( +(Running|Doc-tests)|error)' stream=2
{ CARGO_TERM_QUIET=false "$real" "\${arguments[@]}" 2>&1; status=$?; echo "$log"; exit $status; } |
  while IFS= read -r line; do
    [[ $line != *"$log" ]] || { printf %s "\${line%"$log"}"; break; }
    printf '%s\\n' "$line" >&3
    if [[ $line =~ $own_line ]]; then
      printf '%s\\n' "$line" >&2
      [[ $line == *error* && $line != *Running* ]] || stream=1
    else printf '%s\\n' "$line" >&$stream; fi
  done 3>"$log"
status=\${PIPESTATUS[0]}
# Only the names of these folders say which package a test program belongs to.
sed -n 's|.*Running.*(\\(.*\\)/deps/.*|\\1/.fingerprint|p' "$log" | sort -u |
  while read -r folder; do ls "$folder" 2>/dev/null; done | sed 's/^/package /' >>"$log"
exit "$status"
`;

/** From Cargo 1.100, a test program lies in its package's own folder and not in `deps/`. */
const PROGRAM =
  /^ +(?:Running (?:unittests )?(.*?) ?[(`]?\S*?\/(?:deps|build\/([\w-]+)\/\w+\/out)\/([\w-]+)-([\da-f]{16})\b|Doc-tests (\S+))/;
const TEST = /(?:^|\W)test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok$|FAILED$|ignored)?/;
const STATUSES: Record<string, TestStatus> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** Reads from "running 3 tests" to "test result:". */
function readBlock(lines: string[], count: number, isComplete: boolean): TestRun["tests"] {
  // The lines after this heading are the tests' own output.
  const end = lines.findIndex((line) => line === "failures:" || line === "successes:");
  const failed = new Set(
    lines.includes("failures:") ? lines.slice(lines.lastIndexOf("failures:")).map((line) => line.trim()) : [],
  );
  const found = (end < 0 ? lines : lines.slice(0, end))
    .map((line) => TEST.exec(line))
    .filter((match) => match !== null);
  // With --nocapture, a test's output can come between its name and its result.
  const areAllClear = !isComplete || found.filter(([, , word]) => word).length >= count;
  return found
    .filter(([, , word]) => word ?? !areAllClear)
    .map(([, name = "", word = "ok"]) => [name, failed.has(name) ? "failed" : (STATUSES[word] ?? "passed")]);
}

function readProgram(name: string, lines: string[]): TestRun {
  const blocks: TestRun["tests"][] = [];
  let [depth, start] = [0, 0];
  const close = (end: number) =>
    blocks.push(readBlock(lines.slice(start, end), parseInt(lines[start]?.slice(8) ?? ""), depth === 0));
  for (const [index, line] of lines.entries()) {
    if (/^running \d+ tests?$/.test(line) && depth++ === 0) start = index;
    else if (line.startsWith("test result: ") && depth > 0 && --depth === 0) close(index);
    // A test started another test program, which shares its output.
    else if (depth > 1) lines[index] = "";
  }
  if (depth > 0) close(lines.length);

  const isRed = lines.some((line) => /^error: (doc)?test failed/.test(line));
  // A program with a harness of its own is one test.
  if (blocks.length === 0) return { tests: [[name, isRed ? "failed" : "passed"]], errors: [] };
  // An item's doc tests differ only in their line numbers, which move. Their order does not.
  const byLine = new Intl.Collator("en", { numeric: true });
  const tests = blocks.flat().sort(([a], [b]) => byLine.compare(a, b));
  const isExplained = !isRed || tests.some(([, status]) => status === "failed");
  return {
    tests: tests.map(([test, status]) => [`${name} > ${test.replace(/( -)? \(line \d+\)$/, "")}`, status]),
    errors: depth > 0 ? [`${name} ended early`] : isExplained ? [] : [`${name} failed outside its tests`],
  };
}

function readLog(log: string): TestRun {
  const packages = new Map([...log.matchAll(/^package (.+)-(\w+)$/gm)].map(([, name, hash]) => [hash, name]));
  const programs: { name: string; lines: string[] }[] = [];
  const errors: string[] = [];
  for (const line of log.split("\n")) {
    const [isProgram, source, owner, target, hash, documented] = PROGRAM.exec(line) ?? [];
    const name = documented ? `${documented} doc` : `${owner ?? packages.get(hash) ?? target} ${source}`.trim();
    if (isProgram) programs.push({ name, lines: [] });
    else programs.at(-1)?.lines.push(line);
    const [, broken] = /^error: could not compile `(.+?)`/.exec(line) ?? [];
    if (broken && programs.length === 0) errors.push(`${broken} does not compile`);
  }
  const runs = programs.map(({ name, lines }) => readProgram(name, lines));
  return { tests: runs.flatMap(({ tests }) => tests), errors: [...errors, ...runs.flatMap((run) => run.errors)] };
}

export const cargo: TestRunner = {
  shims: { cargo: SHIM },
  async *read(recorded) {
    for await (const log of recorded.logs("cargo")) yield readLog(stripVTControlCharacters(log));
  },
};
