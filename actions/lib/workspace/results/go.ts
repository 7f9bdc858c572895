import type { TestRun, TestRunner, TestStatus } from "./runner.js";

const SHIM = `
[[ \${1-} == test ]] || exec "$real" "$@"
leave
shift
format=short arguments=() first=()
[[ \${1-} != -C ]] || { first=("$1" "$2"); shift 2; }
for argument in \${GOFLAGS-} "$@"; do
  case \${argument/#--/-} in
    -c | -n | -h | -help | -C=* | -list* | -bench | -bench=* | -fuzz | -fuzz=*) exec "$real" test "\${first[@]}" "$@" ;;
    -json | -json=true) format=json ;;
    -v | -v=true | -test.v) [[ $format == json ]] || format=verbose ;;
  esac
done
for argument; do [[ $argument =~ ^--?failfast ]] || arguments+=("$argument"); done
new_log go
"$real" test "\${first[@]}" -json "\${arguments[@]}" | LOG=$log awk -v format=$format -f "$HARNESS_RESULTS/go.awk"
exit "\${PIPESTATUS[0]}"
`;

/** Logs the events that give results, and turns all events back into the output that the command asked for. */
const FILTER = String.raw`
function field(name) {
  return match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*") ? substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 4) : ""
}
function decode(text,    done, code) {
  while (match(text, /\\(u....|.)/)) {
    code = substr(text, RSTART + 1, RLENGTH - 1)
    done = done substr(text, 1, RSTART - 1) (code in escapes ? escapes[code] : length(code) > 1 ? "\\" code : code)
    text = substr(text, RSTART + RLENGTH)
  }
  return done text
}
function show(text) { printf "%s", text; fflush() }
BEGIN { split("n \n t \t r \r u003c < u003e > u0026 & u001b \033", pairs, "[ ]"); for (i = 1; i < 14; i += 2) escapes[pairs[i]] = pairs[i + 1] }
{ action = field("Action"); package = field("Package"); test = field("Test"); text = decode(field("Output")) }
action == "" { print > ENVIRON["LOG"]; show($0 "\n"); next }
action ~ /^(pass|fail|skip)$/ || text ~ /^(FAIL|PASS)\n$/ { print action "\t" package "\t" decode(test) "\t" (text ~ /^FAIL/) > ENVIRON["LOG"] }
format == "json" { show($0 "\n"); next }
action == "build-output" { printf "%s", text | "cat >&2"; close("cat >&2"); next }
format == "verbose" { show(text); next }
# Without -v, Go shows only what failed. A test that never ended is the one that crashed or hung.
test != "" && text ~ /^ *--- FAIL/ { held[package, test] = text held[package, test]; next }
test != "" && text != "" && text !~ /^=== / { held[package, test] = held[package, test] text }
test != "" && action ~ /^(pass|fail|skip)$/ { if (action == "fail") own[package] = own[package] held[package, test]; delete held[package, test] }
test == "" && text != "" { own[package] = own[package] text; last[package] = text }
test == "" && action == "fail" { for (key in held) if (index(key, package SUBSEP) == 1) show(held[key]); show(own[package]) }
test == "" && action ~ /^(pass|skip)$/ { show(last[package]) }
`;

const STATUSES: Record<string, TestStatus> = { pass: "passed", fail: "failed", skip: "skipped" };

function readLog(log: string): TestRun {
  // Go gives each test of a package its own name, so a name that comes again is a repeat, as with -count.
  const tests = new Map<string, TestStatus>();
  const errors: string[] = [];
  const withFailingTest = new Set<string>();
  const finished = new Set<string>();
  for (const line of log.split("\n")) {
    const [action = "", name = "", test, saysFail] = line.split("\t");
    const status = STATUSES[action];
    // Before Go 1.24, a package that does not build has a line of text and no event.
    if (action === "FAIL") errors.push(`${name.split(" ")[0]} failed outside its tests`);
    else if (action === "output" && saysFail === "1") finished.add(name);
    else if (status && test) {
      if (tests.get(`${name} > ${test}`) !== "failed") tests.set(`${name} > ${test}`, status);
      if (status === "failed") withFailingTest.add(name);
    } else if (status === "failed" && !withFailingTest.has(name)) errors.push(`${name} failed outside its tests`);
    else if (status === "failed" && !finished.has(name)) errors.push(`${name} ended early`);
  }
  return { tests: [...tests], errors };
}

export const goTest: TestRunner = {
  files: { "go.awk": FILTER },
  shims: { go: SHIM },
  async *read(recorded) {
    for await (const log of recorded.logs("go")) yield readLog(log);
  },
};
