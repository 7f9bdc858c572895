import { statfsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { TMPFS } from "../../../actions/lib/workspace/checkout/spare-files.js";
import { lacks } from "../../support/programs.js";
import { commitFiles, createRepository, git } from "../../support/repository.js";
import { ONCE, openWorkspaces, output } from "../fixture.js";

const FOLDERS = [..."abcdefghijkl"];
const FILES = Object.fromEntries([
  ...FOLDERS.flatMap((name) => [`${name}/top`, `${name}/deep/one`, `${name}/deep/two`]).map((path) => [
    path,
    `${path}\n`,
  ]),
  ...Array.from({ length: 1000 }, (_, number) => [`bulk/${number}`, "same\n"]),
]);
const LISTING = `find . -path ./.git -prune -o -printf '%y %m %n %p\\n' | sort | md5sum
  find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0 cat | md5sum; ls -A ~; git status --short`;

/** One in each folder, so that none is found only because another was. */
const LEFT_BEHIND = `
  cp -p a/deep/one /tmp/one; echo A/DEEP/ONE >a/deep/one; touch -r /tmp/one a/deep/one
  touch -r b/deep /tmp/time; echo new >b/deep/new; touch -r /tmp/time b/deep
  mkdir c/deep/.git; mkdir d/deep/empty; chmod 700 e/deep; chmod +x f/deep/one; rm g/deep/one
  mv h/deep /workspace/swap; mv i/deep h/deep; mv swap i/deep
  rm -r j/deep; ln -s ../k/deep j/deep; ln k/deep/one k/deep/three; touch l/deep/$'caf\\xe9' ~/note`;

async function large() {
  const repository = createRepository(FILES);
  const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap" });
  async function visit(commit, command = "true", options = ONCE) {
    const worktree = await workspaces.openWritable(commit);
    const listing = await output(worktree, LISTING);
    const written = statSync(join(worktree.dir, "bulk/0"), { bigint: true }).ctimeNs;
    const { exitCode } = await worktree.run(`set -e; ${command}`, options);
    return { listing, written, exitCode, dispose: worktree.dispose };
  }
  return { ...repository, visit };
}

const isOff = lacks("spare files", "bwrap") || statfsSync(tmpdir()).type === TMPFS;

describe.skipIf(isOff)("a checkout of a large repository", () => {
  it("takes over the untouched folders of the last, and nothing that a command did", async () => {
    const { commit, visit } = await large();
    const first = await visit(commit, LEFT_BEHIND);
    await first.dispose();
    const second = await visit(commit);

    expect(first.exitCode).toBe(0);
    expect(second.written).toBe(first.written);
    expect(second.listing).toBe(first.listing);
  });

  it.each([
    ["files", { "a/deep/one": "changed\n", "new/file": "new\n" }, true],
    ["attributes", { ".gitattributes": "* text eol=crlf\n" }, false],
  ])("equals a fresh one when the commits differ in their %s", async (_, files, isReused) => {
    const { dir, commit, visit } = await large();
    git(dir, "rm", "-rq", "b");
    const next = commitFiles(dir, files, "Next");
    const [fresh, first] = [await visit(next), await visit(commit)];
    await first.dispose();
    const second = await visit(next);

    expect(second.listing).toBe(fresh.listing);
    expect(second.written === first.written).toBe(isReused);
  });

  it("takes nothing from one whose command had to be killed", async () => {
    const { commit, visit } = await large();
    const first = await visit(commit, "sleep 60", { timeoutMs: 100 });
    await first.dispose();
    expect((await visit(commit)).written).not.toBe(first.written);
  });
});

describe.skipIf(isOff)("a check's dependencies", () => {
  it("take over the untouched folders of the last check's, and nothing that a command did", async () => {
    const repository = createRepository({ ".gitignore": "vendor\n" });
    const fill = `for name in {a..l}; do mkdir -p $name/deep; echo $name | tee $name/{top,deep/one,deep/two}; done; mkdir -p bulk/{0..99}`;
    const setup = { command: `mkdir vendor ~/cache; (cd vendor; ${fill}); (cd ~/cache; ${fill})` };
    const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap", setup });
    const damage = LEFT_BEHIND.replace("/workspace/swap", "swap");
    const script = `stat -c %w vendor/bulk/0 ~/cache/bulk/0; for top in /workspace/vendor ~/cache; do cd $top; (${LISTING.replace(/; ls -A.*/, "")}); done; ls -A ~`;
    const visit = (then) =>
      workspaces.inCheckout(repository.commit, new Set(), async (run) => {
        const seen = await run(script, ONCE);
        expect((await run(then, ONCE)).exitCode).toBe(0);
        return seen.output;
      });
    const first = await visit(`for top in /workspace/vendor ~/cache; do cd $top; ${damage}; done`);

    expect(first.split("\n")).toHaveLength(8);
    expect(await visit("true")).toBe(first);
  });
});
