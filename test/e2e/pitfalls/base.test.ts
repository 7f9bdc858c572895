import { describe, expect, it } from "vitest";
import { harness } from "../../support/local.js";
import { commitFiles, git, tempDir } from "../../support/repository.js";
import { call, MENDED, opening, pass, report, write } from "../../support/script.js";
import { changed, local, oneJob } from "./projects.js";

const mend = [write("greet.sh", MENDED), report()];

/** A project whose base gets a commit during each of its first reviews. */
async function movingProject(commits, executor, options = {}) {
  const tips = [];
  const reviewer = ({ turn }, index) => {
    if (turn === 0 && commits[index])
      tips.push(project.github.commit(options.branch ?? "main", commits[index], "Move"));
    return [pass()];
  };
  const project = await oneJob({ ...options, script: { executor, reviewer } });
  return { ...project, tips };
}

describe("a base that moves during the run", () => {
  it("is only test-merged when that is clean and green, on a default branch named trunk", async () => {
    const project = await movingProject([{ "other.txt": "new\n" }], [mend], { branch: "trunk" });
    const run = await project.label();

    expect(project.state(), run.log).toMatchObject({ status: "succeeded", review_count: 1 });
    const [pull] = project.github.pulls();
    expect(pull.base.ref).toBe("trunk");
    expect(pull.body).toContain("A test merge with it is clean and passes every check.");
    expect(git(project.github.gitDir, "rev-parse", "harness/GH-1^")).toBe(
      git(project.github.gitDir, "rev-parse", "trunk^"),
    );
  });

  it("goes to the fixer and to review after a conflict, and again after a red test merge", async () => {
    const resolved = "echo hello # Kindly.\n";
    const project = await movingProject(
      [{ "greet.sh": "echo hullo # Kindly.\n" }, { "ci.sh": "! grep -q hello greet.sh || test -f NEWS\n" }],
      [
        mend,
        [call("read_file", { path: "greet.sh" }), write("greet.sh", resolved), report()],
        [write("NEWS", "Hello."), report()],
      ],
    );
    const run = await project.label();

    const { github, model, tips } = project;
    expect(project.state(), run.log).toMatchObject({ status: "succeeded", base_commit: tips[1] });
    const [, conflict, red] = model.conversations("executor").map(opening);
    expect(conflict).toContain("The merge conflicts in: greet.sh");
    expect(JSON.stringify(model.requests)).toContain("<<<<<<<");
    expect(red).toContain("$ bash ci.sh");
    expect(model.conversations("reviewer")).toHaveLength(3);
    expect(git(github.gitDir, "rev-parse", "harness/GH-1^")).toBe(tips[1]);
    expect(changed(github.gitDir, "main", "harness/GH-1")).toEqual(["NEWS", "greet.sh"]);
    expect(project.file("harness/GH-1", "greet.sh")).toBe(resolved.trimEnd());
    expect(github.pulls()).toHaveLength(1);
  });

  it.each(["--depth=1", "--filter=blob:none"])("is merged in a clone made with %s", async (flag) => {
    const clone = tempDir();
    const reviewer = () => {
      commitFiles(origin.dir, { "other.txt": "newer\n" });
      commitFiles(origin.dir, { "other.txt": "newest\n" });
      git(clone, "fetch", "--quiet", flag, "origin", "+main:main");
      return [pass()];
    };
    const origin = await local({ script: { reviewer } });
    commitFiles(origin.dir, { "other.txt": "new\n" });
    git(origin.dir, "config", "uploadpack.allowFilter", "true");
    git(clone, "clone", "--quiet", flag, `file://${origin.dir}`, ".");
    git(clone, "switch", "--quiet", "--detach");
    const { code, output } = await harness(["run", "issues/greet.md"], { cwd: clone });

    expect(code, output).toBe(0);
    expect(git(clone, "show", "harness-state:reports/local-greet.md")).toContain("A test merge with it is clean");
    expect(changed(clone, "HEAD", "harness/local-greet")).toEqual(["greet.sh"]);
  });
});

describe("odd names", () => {
  it("work as a base, and stay intact as a title in the state, the prompt, the commit and the pull request", async () => {
    const base = "release/1.x+fix#2";
    const titles = ["--force $(id) 修复登录", "🎉"];
    const project = await oneJob({ config: { git: { base_branch: base } }, script: { executor: () => mend } });
    const { github, model } = project;
    const tip = github.commit(base, { VERSION: "1\n" }, "Release");

    for (const [index, title] of titles.entries()) {
      const number = project.openIssue({ title });
      const run = await project.label(number);
      const branch = `harness/GH-${number}`;

      expect(project.state(`GH-${number}`), run.log).toMatchObject({ status: "succeeded", title });
      expect(opening(model.conversations("planner")[index])).toContain(title);
      expect(git(github.gitDir, "log", "-1", "--format=%P %s", branch)).toBe(`${tip} ${title}`);
      expect(github.pulls()[index]).toMatchObject({ title, base: { ref: base }, head: { ref: branch } });
    }
  });

  it("give a sentence with no Latin letter a valid branch", async () => {
    const project = await local();
    const { code, output } = await project.cli("run", "-m", "🎉 修复登录");

    expect(code, output).toBe(0);
    const branch = project.branches().find((name) => name.startsWith("harness/local-"));
    expect(git(project.dir, "log", "-1", "--format=%s", branch)).toBe("🎉 修复登录");
  });
});
