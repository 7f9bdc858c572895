import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Git } from "../../../actions/lib/git/git.js";
import { basicCredentials } from "../../../actions/lib/git/remote.js";
import { commitFiles, createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { modes, ONCE, openWorkspaces, output } from "../fixture.js";

/** `modules` has a URL and a commit for each path. */
function withSubmodules(files, modules) {
  const sections = Object.entries(modules).map(
    ([path, [url]]) => `[submodule "${path}"]\npath = ${path}\nurl = ${url}\n`,
  );
  const repository = createRepository({ ...files, ".gitmodules": sections.join("") });
  for (const [path, [, commit]] of Object.entries(modules)) {
    git(repository.dir, "update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  }
  git(repository.dir, "commit", "--message", "Add submodules");
  return { ...repository, commit: git(repository.dir, "rev-parse", "HEAD") };
}

/** A project whose submodule has one of its own, on a server that the user's settings map to a folder. */
function nested() {
  const server = tempDir();
  writeFiles(server, {
    settings: `[url "${server}/"]\ninsteadOf = https://127.0.0.1/team/\n[protocol "ssh"]\nallow = never\n`,
  });
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(server, "settings"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const inner = createRepository({ data: "recorded" });
  commitFiles(inner.dir, { data: "newer" });
  const library = withSubmodules({ code: "code\n" }, { inner: ["../inner.git", inner.commit] });
  git(server, "clone", "--bare", inner.dir, "inner.git");
  git(server, "clone", "--bare", library.dir, "library.git");
  return withSubmodules({}, { lib: ["git@127.0.0.1:team/library.git", library.commit] });
}

test.each(modes("submodules"))("submodules are at their recorded commits, with sandbox.mode %s", async (mode) => {
  const repository = nested();
  const setup = { command: "git submodule update --init --recursive && echo built >lib/inner/out" };
  const { workspaces } = await openWorkspaces(repository, { mode, setup });
  const worktree = await workspaces.openWritable(repository.commit);

  expect(await output(worktree, "cat lib/inner/out lib/inner/data")).toBe("built\nrecorded");
  expect(await output(worktree, "git submodule status --recursive | grep -c '^ '")).toBe("2");
  expect(await worktree.submoduleEdits()).toEqual({ changed: [], added: [] });

  await output(worktree, "echo more >>lib/code && rm lib/inner/data && touch lib/new && cp -r lib/inner copy");
  expect(await worktree.snapshot()).toBe(git(repository.dir, "rev-parse", "HEAD^{tree}"));
  expect(await worktree.submoduleEdits()).toEqual({
    changed: ["copy/", "lib/code", "lib/inner/data"],
    added: ["lib/new"],
  });
});

test("the work's .gitmodules chooses no address", async () => {
  const repository = nested();
  git(repository.dir, "config", "--file=.gitmodules", "submodule.lib.url", "https://127.0.0.1/team/other.git");
  git(repository.dir, "commit", "--message", "Redirect", ".gitmodules");
  const { workspaces } = await openWorkspaces(repository);
  const { results } = await workspaces.check(git(repository.dir, "rev-parse", "HEAD"), ["cat lib/code"], ONCE);
  expect(results[0].output).toBe("code\n");
});

test("the checkout's own copy is used, and a folder that .gitmodules names is not", async () => {
  const library = createRepository({ code: "code" });
  const module = [library.dir, library.commit];
  const repository = withSubmodules({}, { cloned: module, other: module });
  git(repository.dir, "clone", "--bare", library.dir, ".git/modules/cloned");
  const { workspaces } = await openWorkspaces(repository);
  const worktree = await workspaces.openWritable(repository.commit);

  expect(await output(worktree, "cat */code; touch other/new")).toBe("code");
  expect(worktree.notes[0]).toBe("The submodule other is not checked out: transport 'file' not allowed.");
  expect((await worktree.submoduleEdits()).added).toEqual(["other/new"]);
});

test("the token goes to the job's own server alone, and a submodule that is not there is a warning", async () => {
  async function serve(answer) {
    const heard = [];
    const server = createServer((request, response) => {
      heard.push(request.headers.authorization);
      answer(request, response).end();
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    return { heard, url: `http://127.0.0.1:${server.address().port}` };
  }
  const other = await serve((_, response) => response.writeHead(404));
  const own = await serve(({ url }, response) => response.writeHead(302, { location: other.url + url }));
  const commit = "1".repeat(40);
  const repository = withSubmodules({}, { moved: ["../moved.git", commit], far: [`${other.url}/far.git`, commit] });
  const origin = { remote: { url: `${own.url}/team/project.git`, token: "a-token" }, clones: [] };
  const { workspaces, lines } = await openWorkspaces(repository, {
    hooks: { git: new Git(repository.gitDir, process.env, origin) },
  });
  await workspaces.openReadOnly(repository.commit);
  await workspaces.openReadOnly(repository.commit);

  expect(own.heard).toEqual([`Basic ${basicCredentials("a-token")}`, undefined]);
  expect(other.heard).toEqual([undefined, undefined]);
  expect(lines.filter((line) => line.includes("is not checked out"))).toEqual([
    expect.stringContaining("submodule far"),
    expect.stringContaining("submodule moved"),
  ]);
});
