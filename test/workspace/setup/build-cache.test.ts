import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { commitFiles, createRepository, git } from "../../support/repository.js";
import { ONCE, openWorkspaces, output } from "../fixture.js";

async function built(files, command) {
  const repository = createRepository(files);
  const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap", ci: { command } });
  const commit = (changes) => {
    git(repository.dir, "checkout", "--quiet", "--detach", repository.commit);
    return commitFiles(repository.dir, changes);
  };
  const check = async (changes, script) =>
    workspaces.inCheckout(commit(changes), new Set(), async (run) => (await run(script, ONCE)).output);
  return { workspaces, check, base: repository.commit };
}

describe.skipIf(lacks("Cargo's build cache", "bwrap", "cargo"))("Cargo's build cache", () => {
  const crate = (name, rest = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
  const main = (word) => `fn main() { println!("${word} {} {}", part::NUMBER, env!("NAME")); }\n`;
  const FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": crate("app", '[dependencies]\npart = { path = "part" }\n'),
    "src/main.rs": main("old"),
    "build.rs": `fn main() { print!("cargo:rerun-if-changed=build.rs\\ncargo:rustc-env=NAME={}", std::fs::read_to_string("name.txt").unwrap()); }\n`,
    "name.txt": "Ada\n",
    "part/Cargo.toml": crate("part"),
    "part/src/lib.rs": "pub const NUMBER: u8 = 1;\n",
  };

  test("spares what is unchanged, and never stands in for new source", async () => {
    const { workspaces, check, base } = await built(FILES, "cargo build");
    const early = await workspaces.openWritable(base);

    const edited = await check({ "src/main.rs": main("new") }, "cargo run");
    expect(edited).toContain("new 1 Ada");
    expect(edited).not.toContain("Compiling part");
    expect(await check({ "name.txt": "Bo\n" }, "cargo run")).toContain("old 1 Bo");
    expect(await check({ "part/src/lib.rs": null }, "cargo run")).not.toContain("old 1");
    expect(await check({}, "ls target || cargo build -p part; ls target/debug/app")).toMatch(
      /target': No such file[^]*app': No such file/,
    );
    expect(
      await output(early, "sed -i s/1/2/ part/src/lib.rs; touch -d 2001-01-01 part/src/lib.rs; cargo run"),
    ).toContain("old 2 Ada");
    expect(await check({}, "touch /build-cache/x || cargo run")).toMatch(/Read-only[^]*old 1 Ada/);
  });
});

describe.skipIf(lacks("CMake's build cache", "bwrap", "cmake", "cc"))("CMake's build cache", () => {
  const LISTS = "cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c part.c)\n";
  const CI = "mkdir build\ncd build\ncmake ..\nmake\n./app";
  const FILES = {
    "CMakeLists.txt": LISTS,
    "word.h": '#define WORD "old"\n',
    "main.c": '#include <stdio.h>\n#include "word.h"\nint main(void) { puts("says " WORD); return 0; }\n',
    "part.c": "int part;\n",
  };

  test("spares what is unchanged, and never stands in for new source", async () => {
    const { check } = await built(FILES, CI);

    const edited = await check({ "word.h": '#define WORD "new"\n' }, CI);
    expect(edited).toContain("says new");
    expect(edited).not.toMatch(/part\.c\.o|compiler identification/);
    expect(await check({}, CI.replace("\nmake", ""))).toContain("./app: No such file");
    expect(await check({ "CMakeLists.txt": LISTS.replace("(app main", "(other main") }, CI)).toContain("No such file");
  });
});
