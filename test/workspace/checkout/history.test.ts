import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openScratch } from "../../../actions/lib/git/remote-branches.js";
import { lacks } from "../../support/programs.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { modes, ONCE, openWorkspaces, output } from "../fixture.js";

const treeOf = ({ dir, commit }) => git(dir, "rev-parse", `${commit}^{tree}`);

/** As a job in Actions has it: one commit, and a remote. */
async function fetchedFrom({ dir, commit }) {
  const scratch = await openScratch(tempDir(), { url: `file://${dir}`, token: null });
  await scratch.branches.need(commit);
  return { gitDir: scratch.git.dir, commit, hooks: { git: scratch.git } };
}

describe("history", () => {
  function released() {
    const repository = createRepository({ a: "one\n" });
    git(repository.dir, "tag", "--annotate", "--message", "First", "v1.0");
    commitFiles(repository.dir, { b: "" }, "Add b");
    repository.commit = commitFiles(repository.dir, { a: "one\ntwo\n" }, "Extend a");
    git(repository.dir, "switch", "--create", "other");
    const hidden = commitFiles(repository.dir, { secret: "" });
    git(repository.dir, "tag", "v9");
    return { ...repository, hidden };
  }

  test.each([
    ["the user's clone", (repository) => repository],
    ["a job's shallow fetch", fetchedFrom],
  ])("from %s gives true answers, and nothing of other branches", async (_, place) => {
    const repository = released();
    const source = await place(repository);
    const { workspaces } = await openWorkspaces(source, { mode: modes("history")[0], hooks: source.hooks });
    const work = git(source.gitDir, "commit-tree", "-m", "Work", "-p", source.commit, `${source.commit}^{tree}`);
    const worktree = await workspaces.openReadOnly(work);

    expect(await output(worktree, "git describe --tags")).toMatch(/^v1\.0-3-g\w+$/);
    expect(await output(worktree, "git log --format=%s -- a")).toBe("Extend a\nStart");
    expect(await output(worktree, "git blame --porcelain a | grep ^summary")).toBe("summary Start\nsummary Extend a");
    expect(await output(worktree, "git tag; git rev-parse --is-shallow-repository")).toBe("v1.0\nfalse");
    expect((await worktree.run(`git cat-file -e ${repository.hidden}`, ONCE)).exitCode).toBe(1);
  });

  test("that is cut says so beside the answer", async () => {
    const repository = released();
    const { workspaces, lines } = await openWorkspaces(repository, { git: { history_depth: 2 } });
    const worktree = await workspaces.openReadOnly(repository.commit);

    expect(await output(worktree, "git log --format=%s")).toMatch(/^Extend a\nAdd b\n\n.*shallow checkout/);
    expect(await output(worktree, "git status --short")).toBe("");
    expect(lines.join()).toContain("git.history_depth is 2");
  });
});

test("a file that nobody wrote stays as it is committed, whatever its attributes", async () => {
  const repository = createRepository({
    "crlf.txt": "a\r\n",
    "mixed.auto": "a\r\nb\n",
    "lf.bat": "a\r\nb\n",
    "stamped.c": "$Id: older $\n",
    "not-really.utf16": "odd",
    "raw.bin": "never a pointer",
  });
  const attributes = "*.txt text\n*.auto text=auto\n*.bat eol=crlf\n*.c ident\n*.bin filter=lfs\n";
  writeFiles(repository.dir, { ".gitattributes": `${attributes}*.utf16 working-tree-encoding=UTF-16\n` });
  git(repository.dir, "update-index", "--add", ".gitattributes");
  repository.commit = git(repository.dir, "commit-tree", "-m", "Attributes", git(repository.dir, "write-tree"));
  const { workspaces, setupCount } = await openWorkspaces(repository, { setup: { command: "touch -d 2001-01-01 *" } });
  const worktree = await workspaces.openWritable(repository.commit);

  await output(worktree, "touch -d 2002-01-01 *");
  expect(await worktree.snapshot()).toBe(treeOf(repository));
  await output(worktree, "chmod +x crlf.txt && echo '* text eol=crlf' >.gitattributes");
  const tree = await worktree.snapshot();
  expect(git(repository.dir, "diff", "--name-only", repository.commit, tree)).toBe(".gitattributes\ncrlf.txt");
  expect(git(repository.dir, "cat-file", "-s", `${tree}:crlf.txt`)).toBe("3");
  await workspaces.check(git(repository.dir, "commit-tree", "-m", "Work", tree), ["true"], ONCE);
  expect(setupCount()).toBe(1);
});

describe("Git LFS", () => {
  function withLargeFiles(stored, lost = {}) {
    const repository = createRepository({ ".gitattributes": "*.bin filter=lfs -text\n" });
    for (const [path, content] of Object.entries({ ...stored, ...lost })) {
      const id = createHash("sha256").update(content).digest("hex");
      const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize ${content.length}\n`;
      repository.commit = commitFiles(repository.dir, { [path]: pointer });
      if (path in stored)
        writeFiles(repository.gitDir, { [`lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: content });
    }
    return repository;
  }

  test.each(modes("Git LFS"))(
    "files hold their contents and count as unchanged, with sandbox.mode %s",
    async (mode) => {
      const repository = withLargeFiles({ "ü [1].bin": "small", "big.bin": "x".repeat(2 ** 20) }, { "lost.bin": "?" });
      const { workspaces, lines } = await openWorkspaces(repository, { mode, git: { lfs_max_mb: 1 } });
      const worktree = await workspaces.openWritable(repository.commit);

      expect(await output(worktree, "cat ü*; touch -d 2001-01-01 *; git status --short")).toBe("small");
      expect(await output(worktree, "rm ü*; git checkout --quiet .; cat ü*; head -c 7 big.bin")).toBe("smallversion");
      expect(await worktree.snapshot()).toBe(treeOf(repository));
      expect(worktree.notes).toEqual([
        expect.stringMatching(/lost\.bin.*no remote/),
        expect.stringMatching(/big\.bin.* 1 MB/),
      ]);
      expect(lines).toEqual(expect.arrayContaining(worktree.notes));
    },
  );

  test.skipIf(lacks("Git LFS", "git-lfs"))(
    "files come from the remote, and a check reads one that the work added",
    async () => {
      const source = await fetchedFrom(withLargeFiles({ "old.bin": "old" }));
      const { workspaces } = await openWorkspaces(source, { hooks: source.hooks });
      const worktree = await workspaces.openWritable(source.commit);
      expect(readFileSync(join(worktree.dir, "old.bin"), "utf8"), worktree.notes.join()).toBe("old");

      writeFiles(worktree.dir, { "new.bin": "new" });
      const work = git(source.gitDir, "commit-tree", "-m", "Work", "-p", source.commit, await worktree.snapshot());
      expect((await workspaces.check(work, ["cat *.bin"], ONCE)).results[0].output).toBe("newold");
    },
  );
});
