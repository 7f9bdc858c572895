import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { openWorkspaces, output } from "../fixture.js";

async function working(repository) {
  const { workspaces } = await openWorkspaces(repository, { setup: { command: "" } });
  return workspaces.openWritable(repository.commit);
}

const filesOf = (repository, tree) => git(repository.dir, "ls-tree", "-r", "--name-only", tree).split("\n");

test.each([
  ["odd names", `touch -- 'a b' '"q"' é -dash ':(top)*' $'new\\nline' $'latin\\xe9'`],
  ["a rename and a deletion", "mv a.txt b.txt && rm -r folder"],
  ["a mode, a binary and a link", "chmod +x a.txt && printf '\\0\\377' >bin && ln -s /etc/passwd link"],
  ["an edit of the same size, at once", "echo b >a.txt"],
  ["a file that becomes a folder", "rm a.txt && mkdir a.txt && touch a.txt/inner"],
  ["a folder that becomes a link", "mv folder moved && ln -s moved folder"],
  ["a folder that becomes a file", "rm -r folder && touch folder"],
  ["attributes", "printf 'x\\r\\n' | tee new.crlf >new.raw"],
  ["ignored files", "touch debug.log && echo more >>kept.log"],
])("commits %s as git would", async (_, command) => {
  const repository = createRepository({ "a.txt": "a\n", "folder/f": "f", "kept.log": "", "old.crlf": "y\n" });
  repository.commit = commitFiles(repository.dir, { ".gitignore": "*.log", ".gitattributes": "*.crlf text eol=crlf" });
  const worktree = await working(repository);
  const tree = await output(worktree, command).then(() => worktree.snapshot());
  expect(tree).toBe(await output(worktree, "git add --all 2>/dev/null && git write-tree"));
  expect(git(repository.dir, "diff", "--name-only", "HEAD", tree)).not.toBe("");
});

test("keeps a submodule's entry", async () => {
  const repository = createRepository({ a: "" });
  git(repository.dir, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},module`);
  git(repository.dir, "commit", "--message", "Add a submodule");
  repository.commit = git(repository.dir, "rev-parse", "HEAD");
  const worktree = await working(repository);
  const tree = git(repository.dir, "rev-parse", "HEAD^{tree}");
  expect(await worktree.snapshot()).toBe(tree);
  await output(worktree, "cd module && git init -q && git -c user.name=a -c user.email=a@b commit -m x --allow-empty");
  expect(await worktree.snapshot()).toBe(tree);
});

test("takes a nested repository's files, and runs no configured filter or monitor", async () => {
  const repository = createRepository({ a: "" });
  const marker = join(tempDir(), "ran");
  git(repository.dir, "config", "filter.mark.clean", `touch ${marker}`);
  const worktree = await working(repository);
  await output(worktree, "git init -q outer && git init -q outer/inner && git init -q empty");
  for (const folder of [".", "outer"]) {
    await output(worktree, `git -C ${folder} config core.fsmonitor 'touch ${marker}'`);
  }
  writeFiles(worktree.dir, { ".gitattributes": "* filter=mark", "outer/b": "b", "outer/inner/c": "c" });
  expect(filesOf(repository, await worktree.snapshot())).toEqual([".gitattributes", "a", "outer/b", "outer/inner/c"]);
  expect(existsSync(marker)).toBe(false);
});

test("leaves out well-known junk, but no source that shares its name", async () => {
  const repository = createRepository({ "Cargo.toml": "" });
  const worktree = await working(repository);
  const paths = ["node_modules/a/b", "p/__pycache__/a.pyc", ".venv/a", "p.egg-info/a", "target/a", "src/target/mod.rs"];
  writeFiles(worktree.dir, Object.fromEntries(paths.map((path) => [path, ""])));
  expect(filesOf(repository, await worktree.snapshot())).toEqual(["Cargo.toml", "src/target/mod.rs"]);
});

test("neither obeys nor touches the user's sparse checkout, index and ignore rules", async () => {
  const repository = createRepository({ "in/a": "", "out/b": "" });
  git(repository.dir, "sparse-checkout", "set", "in");
  writeFiles(repository.gitDir, { "info/exclude": "new" });
  const state = () => ["index", "HEAD", "config"].map((name) => readFileSync(join(repository.gitDir, name)));
  const before = state();
  const worktree = await working(repository);
  await output(worktree, "mv out/b new");
  expect(filesOf(repository, await worktree.snapshot())).toEqual(["in/a", "new"]);
  expect(state()).toEqual(before);
});

test("a file that a partial clone lacks is named, and stays in the tree", async () => {
  const repository = createRepository({ "demo.gif": "large", "a.txt": "a" });
  const id = git(repository.dir, "rev-parse", "HEAD:demo.gif");
  rmSync(join(repository.gitDir, "objects", id.slice(0, 2), id.slice(2)));
  const worktree = await (await openWorkspaces(repository)).workspaces.openWritable(repository.commit);
  await output(worktree, "echo b >a.txt");

  expect(worktree.notes.join()).toContain("demo.gif");
  expect(git(repository.dir, "diff-tree", "--name-only", "HEAD^{tree}", await worktree.snapshot())).toBe("a.txt");
});
