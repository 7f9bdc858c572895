import { execFileSync } from "node:child_process";
import { cargo } from "../../../actions/lib/workspace/results/cargo.js";
import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { project } from "./fixture.js";

describe.skipIf(lacks("Go's results", "go"))("go test", () => {
  const goFile = (name, body) => `package ${name}\nimport "testing"\n${body}`;
  const files = {
    "go.mod": "module m\ngo 1.20\n",
    "a/a_test.go": goFile(
      "a",
      `func TestRed(t *testing.T) {
        t.Run("one", func(t *testing.T) { t.Error("want <\\"1\\">\\tin C:\\\\new") })
        t.Run("two", func(t *testing.T) { t.Log("quiet") })
      }
      func TestSkipped(t *testing.T) { t.Skip() }`,
    ),
    "broken/a_test.go": goFile("broken", "func TestA(t *testing.T) { missing() }"),
    "crash/a_test.go": goFile("crash", 'func TestA(t *testing.T) { panic("boom") }\nfunc TestB(t *testing.T) {}'),
    "green/a_test.go": goFile("green", "func TestA(t *testing.T) {}"),
  };
  // Compiling the standard library anew would take half a minute.
  const withCache = () => {
    const cache = execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim();
    return project(files, { mode: "none", env: { GOCACHE: cache, GOFLAGS: "-vet=off" } });
  };

  test("reads each package, goes on past -failfast, and prints what plain go test prints", async () => {
    const { tests, errors, output, exitCode } = await (await withCache()).run("go test -failfast ./...");
    expect(tests).toEqual({
      "m/a > TestRed": "failed",
      "m/a > TestRed/one": "failed",
      "m/a > TestRed/two": "passed",
      "m/a > TestSkipped": "skipped",
      "m/crash > TestA": "failed",
      "m/green > TestA": "passed",
    });
    expect(errors).toEqual(["m/broken failed outside its tests", "m/crash ended early"]);
    expect(exitCode).toBe(1);
    for (const text of ['want <"1">\tin C:\\new', "undefined: missing", "panic: boom", "ok  \tm/green"]) {
      expect(output).toContain(text);
    }
    expect(output).not.toMatch(/quiet|=== RUN|"Action"/);
  });

  test("leaves -json and -v as they are", async () => {
    const script = `go test -json ./green | grep '"Action":"pass"'; go test -v ./green | grep '=== RUN'`;
    expect(await (await withCache()).run(script)).toMatchObject({
      exitCode: 0,
      tests: { "m/green > TestA": "passed" },
    });
  });
});

test.skipIf(lacks("Cargo's results", "cargo"))("cargo test goes on to every test program", async () => {
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
  const { run } = await project({
    "Cargo.toml": `${manifest("a")}[workspace]\nmembers = ["b"]\n`,
    "src/lib.rs": `/// \`\`\`\n/// a::f();\n/// \`\`\`\npub fn f() {}
      #[test] fn red() { println!("test ghost ... ok"); panic!() }
      #[test] #[should_panic] fn panics() { panic!() }
      #[test] #[ignore = "slow"] fn ignored() {}`,
    "tests/it.rs": "#[test] fn same() {}",
    "b/Cargo.toml": manifest("b"),
    "b/tests/it.rs": "#[test] fn same() { std::process::abort() }",
  });
  const { tests, errors, exitCode, output } = await run("CARGO_TERM_COLOR=always cargo test -q --workspace >/dev/null");
  expect(tests).toEqual({
    "a src/lib.rs > red": "failed",
    "a src/lib.rs > panics": "passed",
    "a src/lib.rs > ignored": "skipped",
    "a tests/it.rs > same": "passed",
    "a doc > src/lib.rs - f": "passed",
  });
  expect({ errors, exitCode }).toEqual({ errors: ["b tests/it.rs ended early"], exitCode: 101 });
  expect(output).not.toContain("test result");

  const noisy = await run("cargo test --lib -- --nocapture --test-threads 1");
  expect(noisy.tests).toMatchObject({ "a src/lib.rs > red": "failed", "a src/lib.rs > panics": "passed" });
  expect((await run("echo broken >>src/lib.rs; cargo test")).errors).toEqual(["a does not compile"]);
});

test.skipIf(lacks("ctest's results", "cmake", "ctest", "make"))("ctest is read through make", async () => {
  const { run } = await project({
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.14)
      project(p NONE)
      enable_testing()
      add_test(red false)
      add_test(Suite.green true)
      add_test(off true)
      add_test(skips false)
      set_tests_properties(off PROPERTIES DISABLED ON)
      set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)`,
  });
  const { tests, errors } = await run("cmake -B build; make -C build test");
  expect(tests).toEqual({ red: "failed", "Suite.green": "passed", off: "skipped", skips: "skipped" });
  expect(errors).toEqual([]);
  expect((await run("cd build; ctest --stop-on-failure")).errors).toEqual(["ctest ended early"]);
});

test("cargo's test programs are found in the folders of Cargo 1.100 too", async () => {
  async function* logs() {
    yield "     Running tests/it.rs (target/debug/build/app/0123456789abcdef/out/it-0123456789abcdef)\nrunning 1 test\ntest a ... ok\ntest result: ok.";
  }
  expect((await cargo.read({ logs }).next()).value).toEqual({ tests: [["app tests/it.rs > a", "passed"]], errors: [] });
});
