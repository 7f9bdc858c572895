import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBench } from "../../agent/tools/bench.js";
import { createRepository, git } from "../../support/repository.js";
import { openWorkspaces, output } from "../fixture.js";

async function agentIn(repository, settings) {
  const { workspaces } = await openWorkspaces(repository, settings);
  const workbench = await workspaces.openWritable(repository.commit);
  const { call } = createBench({}, { workbench, permissions: { allow: ["mkdir", "echo", "seq"], deny: [] } });
  const committed = async () => git(repository.dir, "diff", "--name-only", "HEAD", await workbench.snapshot());
  return { workbench, call, committed, write: (path) => call("write_file", { path, content: "one\n" }) };
}

test("an agent hears at once why a file will not be committed", async () => {
  const repository = createRepository({ ".gitignore": "lib/\n*.log\n!keep.log\n", "web/.gitignore": "#\n*.gen.js\n" });
  git(repository.dir, "update-index", "--add", "--cacheinfo", `160000,${repository.commit},sub`);
  git(repository.dir, "commit", "-m", "Add a submodule");
  repository.commit = git(repository.dir, "rev-parse", "HEAD");
  const { call, write, committed } = await agentIn(repository, { setup: { command: "mkdir out && touch out/a" } });
  const causes = {
    "web/lib/util.js": "`lib/` in .gitignore, line 1",
    "web/a.gen.js": "`*.gen.js` in web/.gitignore, line 2",
    ":(top)é *.log": "`*.log`",
    "test/node_modules/a.js": "never commits node_modules",
    "out/b.js": "out is output of setup",
    "sub/a.js": "the submodule sub",
  };
  for (const [path, cause] of Object.entries(causes)) expect(await write(path)).toContain(cause);
  expect(await call("edit_file", { path: "web/a.gen.js", old: "one", new: "two" })).toContain("not be committed");
  expect(await call("run", { command: "mkdir lib && echo 1 >lib/a.js" })).toContain("lib/a.js will not be committed");
  expect(await call("run", { command: "seq 3 >test.log" })).toBe("[exit code 0]");
  expect(await write("keep.log")).toBe("Wrote keep.log.");
  expect(await committed()).toBe("keep.log");
});

test.each([".gitignore", "web/.gitignore"])("the line that it is told to add to %s works", async (rules) => {
  const { call, write, committed } = await agentIn(createRepository({ [rules]: "lib/\n" }));
  const [, line] = /add the line `(.*)`/.exec(await write("web/[id]/lib/util.js"));
  await call("write_file", { path: rules, content: `lib/\n${line}\n` });
  expect(await committed()).toBe(`${rules}\nweb/[id]/lib/util.js`);
});

test("a tracked file is no cause for a warning, and the agent's own git settings count for nothing", async () => {
  const { workbench, write } = await agentIn(createRepository({ "lib/a.js": "" }));
  await output(workbench, "echo lib >.gitignore; echo b.js >.git/info/exclude; git config core.fsmonitor 'touch ran'");
  expect([await write("lib/a.js"), await write("b.js")]).toEqual(["Wrote lib/a.js.", "Wrote b.js."]);
  expect(existsSync(join(workbench.dir, "ran"))).toBe(false);
});
