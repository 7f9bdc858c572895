import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { startGitea } from "../../support/gitea.js";
import { harness } from "../../support/local.js";
import { lacks } from "../../support/programs.js";
import { git, tempDir, writeFiles } from "../../support/repository.js";
import { configFor, GREETER, ISSUE, MENDED, report, scriptedModel, write } from "../../support/script.js";
import { changed, quick } from "./projects.js";

const idOf = (content) => createHash("sha256").update(content).digest("hex");
const pointer = (text) => `version https://git-lfs.github.com/spec/v1\noid sha256:${idOf(text)}\nsize ${text.length}\n`;

test.skipIf(lacks("full checkouts", "git-lfs", "gitea"))(
  "CI has a private repository's submodule, Git LFS file and tag, and an edit in the submodule is sent back",
  async ({ onTestFinished }) => {
    const gitea = await startGitea();
    onTestFinished(gitea.stop);
    const mend = write("greet.sh", MENDED);
    const model = await scriptedModel({ executor: [[mend, write("lib/code", "edited"), report()], [report()]] });
    const library = await gitea.createRepository({ files: { code: "shared" } });
    const command = 'test "$(cat lib/code data.bin)" = sharedlarge && git describe --tags';
    const hub = await gitea.createRepository({
      files: {
        ...GREETER,
        ".github/harness.yml": configFor(model, quick({ ci: { command } })),
        ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ${gitea.serverUrl.replace("http://", "ssh://git@")}/${library.repo}\n`,
        ".gitattributes": "*.bin filter=lfs\n",
        "data.bin": pointer("large"),
        "lost.bin": pointer("never uploaded"),
      },
    });
    const [cwd, uploader] = [tempDir(), tempDir()];
    for (const dir of [cwd, uploader]) git(dir, "clone", "--quiet", hub.cloneUrl, ".");
    const id = idOf("large");
    writeFiles(uploader, { [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: "large" });
    git(uploader, "lfs", "push", "--object-id", "origin", id);
    git(cwd, "tag", "v1");
    git(
      cwd,
      "update-index",
      "--add",
      "--cacheinfo",
      `160000,${git(cwd, "ls-remote", library.cloneUrl).slice(0, 40)},lib`,
    );
    git(cwd, "commit", "--message", "Add a submodule");
    git(cwd, "push", "--tags", "origin", "main");
    for (const each of [hub, library]) await each.call("PATCH", "", { private: true });
    await hub.openIssue(ISSUE);
    const env = { GITHUB_SERVER_URL: hub.serverUrl, GITHUB_API_URL: hub.apiUrl, GITHUB_TOKEN: hub.token };
    const { code, output } = await harness(["run", "1"], { cwd, env });

    expect(code, output).toBe(0);
    git(cwd, "fetch", "--quiet");
    expect(changed(cwd, "main", "origin/harness/GH-1")).toEqual(["greet.sh"]);
    expect(JSON.stringify(model.requests)).toContain("Harness left out lib/code.");
    expect(JSON.stringify(model.requests[0])).toContain("hold only their pointers: lost.bin");
  },
);
