import { expect, test } from "vitest";
import { addCommand } from "../../../actions/lib/workspace/setup/add-packages.js";
import { createBench, refusalOf } from "../../agent/tools/bench.js";
import { npmRegistry } from "../../support/npm-registry.js";
import { lacks } from "../../support/programs.js";
import { createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { openWorkspaces, output } from "../fixture.js";

function answerFor(files, packages, { path = ".", setup = "" } = {}) {
  const dir = tempDir();
  writeFiles(dir, Object.fromEntries(files.split(" ").map((file) => [file, ""])));
  const answer = addCommand(dir, { packages, dev: true, path }, setup);
  return answer.refusal ?? answer;
}

test.each([
  ["package.json", "@a/b@^1.2", { setup: "npm install --no-package-lock" }, "--no-package-lock --save-dev '@a/b@^1.2'"],
  ["pnpm-lock.yaml web/package.json", "x", { path: "web" }, /^cd .\/web && pnpm add/],
  ["package.json package-lock.json yarn.lock", "x", { setup: "npm install -g yarn && yarn install" }, "yarn add"],
  ["package.json bun.lock", "x", {}, "bun add --dev x"],
  ["pyproject.toml uv.lock", "x[a]>=1,<2", {}, "uv add --dev 'x[a]>=1,<2'"],
  ["pyproject.toml", "x", { setup: "poetry install" }, "poetry add --group dev x"],
  ["pyproject.toml pdm.lock", "x", {}, "pdm add --dev x"],
  ["go.mod package.json", "example.com/x/v2@v2.0.1", {}, "go get example.com/x/v2@v2.0.1"],
  ["Cargo.toml package.json", "x@1", { path: "Cargo.toml" }, "cargo add --dev x@1"],
  ["Cargo.toml package.json", "x", {}, "Set path to package.json or Cargo.toml."],
  ["requirements.txt", "x", { setup: "uv pip install -r requirements.txt" }, "Add x to requirements.txt yourself"],
  ["pom.xml", "a.b:c:1", {}, "Add a.b:c:1 to pom.xml yourself"],
  ["web/package.json", "x", {}, "Set path to the folder"],
])("with %s, adding %s", (files, name, options, expected) => {
  expect(answerFor(files, [name], options)).toMatch(expected);
});

test.each(["package.json", "pyproject.toml uv.lock", "go.mod", "Cargo.toml"])("%s takes only names", (files) => {
  const words = ["", "-g", "a b", "a\n", "a;b", "$(id)", ".", "../a", "/a", "user/repo", "a@..", "a@file:b", "a@b/c"];
  for (const word of [...words, "a.tgz", "a@b.tar.gz", "a.whl[b]", "https://a.example/b", "a.example/b/../c"]) {
    expect(answerFor(files, [word]), word).toMatch(/^Give each package as one word/);
  }
});

test.skipIf(lacks("adding packages", "bwrap"))("an offline npm install points to install, which records", async () => {
  const { url } = await npmRegistry({ x: "module.exports = 7;" });
  const repository = createRepository({
    ".npmrc": `registry=${url}\n`,
    "package.json": JSON.stringify({ workspaces: ["web"] }),
    "web/package.json": JSON.stringify({ name: "web" }),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": {} } }),
  });
  const settings = { mode: "bubblewrap", setup: { command: "npm install" }, ci: { env: { npm_config_registry: url } } };
  const workbench = await (await openWorkspaces(repository, settings)).workspaces.openWritable(repository.commit);
  const { call } = createBench({}, { workbench });

  expect(await call("run", { command: "npm install -D x" })).toMatch(/^\[exit code 1\][^]*call the install tool/);
  expect(await call("install", { packages: ["x"], dev: true, path: "web" })).toMatch(/^\[exit code 0\]/);
  expect(await output(workbench, `cd web && node -p 'require("x")'`)).toBe("7");
  const tree = await workbench.snapshot();
  expect(git(repository.dir, "diff", "--name-only", "HEAD", tree)).toBe("package-lock.json\nweb/package.json");
  expect(JSON.parse(git(repository.dir, "show", `${tree}:web/package.json`)).devDependencies).toEqual({ x: "^1.0.0" });
});

test("a denied install, and a build that lacks a download, point to install too", async () => {
  const { call, context } = createBench({}, { install: () => {} });
  const maven = "echo '[ERROR] Could not resolve dependencies for project'; exit 1";
  expect(await call("run", { command: maven })).toContain("call the install tool");
  context.workbench.sandboxed = false;
  const commands = ["pnpm --filter web add x", "yarn add x", ".venv/bin/python -m pip install x", "uv add x | tail"];
  for (const command of [...commands, "poetry add x", "go get x", "cd a && cargo add x"]) {
    expect(await refusalOf(call("run", { command })), command).toMatch(/^DENIED[^]*call the install tool/);
  }
  expect(await refusalOf(call("run", { command: "npm run add" }))).not.toContain("install tool");
});
