import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { startGitea } from "../../support/gitea.js";
import { harness } from "../../support/local.js";
import { lacks } from "../../support/programs.js";
import { git, tempDir } from "../../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, report, scriptedModel, shell, write } from "../../support/script.js";
import { changed, local, quick } from "./projects.js";

const idOf = (content) => createHash("sha256").update(content).digest("hex");
const pointer = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${idOf(content)}\nsize ${content.length}`;

const files = {
  ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
  "kept.bin": `${pointer("kept")}\n`,
  "replaced.bin": `${pointer("old")}\n`,
};
const ALLOWED = { agents: { executor: { allow: ["touch|ln|chmod|mv"] } } };
const executor = (...steps) => [[write("greet.sh", MENDED), ...steps, report()]];
const addFile = write("new one.bin", "new");

function pathWithoutLfs() {
  const dir = tempDir();
  const programs = process.env.PATH.split(delimiter)
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => [name, join(folder, name)]));
  for (const [name, program] of new Map(programs.reverse())) {
    if (name !== "git-lfs") symlinkSync(program, join(dir, name));
  }
  return dir;
}

describe.skipIf(lacks("Git LFS", "git-lfs", "gitea"))("a file under filter=lfs", () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
    return gitea.stop;
  });

  async function hosted(...steps) {
    const model = await scriptedModel({ executor: executor(...steps) });
    const config = { ".github/harness.yml": configFor(model, quick()) };
    const hub = await gitea.createRepository({ files: { ...GREETER, ...files, ...config } });
    await hub.openIssue(ISSUE);
    const cwd = tempDir();
    git(cwd, "clone", "--quiet", hub.cloneUrl, ".");
    const env = { GITHUB_SERVER_URL: hub.serverUrl, GITHUB_API_URL: hub.apiUrl, GITHUB_TOKEN: hub.token };
    return { hub, cwd, run: () => harness(["run", "1"], { cwd, env }) };
  }

  it("is committed as a pointer with its object stored, and --push uploads it before the branch", async () => {
    const others = shell("touch kept.bin empty.bin && ln -s greet.sh link.bin && chmod +x replaced.bin");
    const project = await local({
      files,
      config: ALLOWED,
      script: { executor: executor(addFile, write("replaced.bin", "2"), others) },
    });
    const { dir, base, published } = project;
    const remote = tempDir();
    git(remote, "init", "--quiet", "--bare");
    git(dir, "remote", "add", "origin", remote);
    const settings = readFileSync(join(dir, ".git/config"), "utf8");
    const { code, output } = await project.run("--push");

    expect(code, output).toBe(0);
    const paths = ["empty.bin", "greet.sh", "link.bin", "new one.bin", "replaced.bin"];
    expect(changed(dir, base, "harness/local-greet")).toEqual(paths);
    expect(paths.map(published)).toEqual(["", "echo hello", "greet.sh", pointer("new"), pointer("2")]);
    expect(git(dir, "ls-tree", "harness/local-greet", "replaced.bin")).toMatch(/^100755/);
    const id = idOf("new");
    for (const gitDir of [join(dir, ".git"), remote]) {
      expect(readFileSync(join(gitDir, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id), "utf8")).toBe("new");
    }
    expect(readFileSync(join(dir, ".git/config"), "utf8")).toBe(settings);
    await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
  });

  it("reaches the repository's own LFS server, whatever the work's .lfsconfig names", async () => {
    const other = await gitea.createRepository();
    const redirect = write(".lfsconfig", `[lfs]\nurl = ${gitea.serverUrl}/${other.repo}.git/info/lfs\n`);
    const { hub, cwd, run } = await hosted(addFile, redirect);
    const { code, output } = await run();

    expect(code, output).toBe(0);
    git(cwd, "fetch", "--quiet");
    expect(git(cwd, "show", "origin/harness/GH-1:new one.bin")).toBe(pointer("new"));
    const download = ({ repo }) => fetch(`${gitea.serverUrl}/${repo}.git/info/lfs/objects/${idOf("new")}`);
    expect(await (await download(hub)).text()).toBe("new");
    expect((await download(other)).status).toBe(404);
  });

  it("is in no branch when the server refuses it, and the run waits", async () => {
    const { cwd, run } = await hosted(write("huge.bin", "x".repeat(2000)));
    const refused = await run();

    expect(refused.output).toContain("Could not upload the work's Git LFS files");
    git(cwd, "fetch", "--quiet");
    expect(JSON.parse(git(cwd, "show", "origin/harness-state:runs/GH-1.json")), refused.output).toMatchObject({
      status: "waiting",
      attempt: 1,
    });
    expect(git(cwd, "branch", "--remotes")).not.toContain("GH-1");
  });

  it("is left out when its content holds a secret", async () => {
    const key = "a-key-that-this-test-made-up";
    const script = { executor: [...executor(write("leak.bin", key)), ...executor()] };
    const project = await local({ files, script, env: { OPENAI_API_KEY: key } });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(changed(project.dir, project.base, "harness/local-greet")).toEqual(["greet.sh"]);
    expect(JSON.stringify(project.model.requests)).toContain("Harness undid leak.bin.");
  });

  it("stops the run with the remedy when git-lfs is missing, which a pointer that is only moved does not need", async () => {
    const script = { executor: [...executor(addFile), ...executor(shell("mv kept.bin moved.bin"))] };
    const project = await local({ files, script, config: ALLOWED, env: { PATH: pathWithoutLfs() } });
    const { code, output, run } = await project.run();

    expect(code).toBe(1);
    expect(output).toContain("new one.bin belongs in Git LFS, and git-lfs is not installed. Install it");
    expect(run.status).toBe("waiting");
    expect(project.branches()).toEqual(["harness-state", "main"]);

    expect((await project.run()).code).toBe(0);
    expect(project.published("moved.bin")).toBe(pointer("kept"));
  });
});
