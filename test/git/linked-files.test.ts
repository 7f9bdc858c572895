import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { guidancePaths, repositoryProfiles } from "../../actions/lib/features/profiles/profiles.js";
import { templateAt } from "../../actions/lib/features/publish/find-template.js";
import { Git } from "../../actions/lib/git/git.js";
import { overridesAt } from "../../actions/lib/runtime/agent-prompts.js";
import { guideAt } from "../../actions/lib/runtime/agent-runner.js";
import { settingsAt } from "../../actions/lib/runtime/settings.js";
import { Project } from "../../actions/lib/workspace/project.js";
import { commitFiles, createRepository, tempDir, writeFiles } from "../support/repository.js";

function linked(files, links) {
  const { dir, gitDir } = createRepository(files);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    symlinkSync(target, join(dir, path));
  }
  const git = new Git(gitDir);
  return { dir, git, commit: commitFiles(dir, {}), host: { git, github: null, branches: { need() {} } } };
}

test("the guide, config, prompts, profiles and template are read through links, chains and linked folders", async () => {
  const { git, commit, host } = linked(
    {
      "docs/guide.md": "Be brief.",
      "shared/config.yml": "ci: { command: make }",
      "shared/template.md": "## Why",
      "prompts/reviewer.md": "Be strict.",
      "shared/web.md": "Use tabs.",
    },
    {
      "AGENTS.md": "CLAUDE.md",
      "CLAUDE.md": "docs/guide.md",
      ".github": "meta",
      "meta/harness.yml": "../shared/config.yml",
      "meta/pull_request_template.md": "../shared/template.md",
      "meta/harness/agents": "../../prompts",
      "meta/harness/profiles/web.md": "../../../shared/web.md",
    },
  );
  const { config } = await settingsAt(host, commit);

  expect(config.ci.command).toBe("make");
  expect(await guideAt(git, commit)).toBe("Be brief.");
  expect(await templateAt({ repo: host, github: null }, commit, "fix", config)).toEqual({ text: "## Why" });
  expect(JSON.stringify((await overridesAt(git, commit)).get("reviewer"))).toContain("Be strict.");
  expect(await repositoryProfiles(git, commit, await guidancePaths(git, commit))).toMatchObject([
    { text: "Use tabs." },
  ]);
});

test("a link that leaves the repository, dangles or loops is no file, and as the config it is an error", async () => {
  const outside = tempDir();
  writeFiles(outside, { file: "ci: { command: outside }" });
  const { dir, git, commit, host } = linked(
    { "CLAUDE.md": "Be brief.", "web/version": "22" },
    {
      "AGENTS.md": join(outside, "file"),
      ".github/harness.yml": "../../file",
      ".nvmrc": "web/version",
      "web/up": "..",
      loop: "loop",
      dangling: "gone",
    },
  );
  const project = await Project.at(git, commit);

  expect([...project.files.keys()]).toEqual([".nvmrc", "CLAUDE.md", "web/version"]);
  expect(await project.read(".nvmrc")).toBe("22");
  expect(await Project.onDisk(dir, ["AGENTS.md"]).read("AGENTS.md")).toBe("");
  expect(await guideAt(git, commit)).toBe("Be brief.");
  await expect(settingsAt(host, commit)).rejects.toThrow(".github/harness.yml is a link that leads outside");
});
