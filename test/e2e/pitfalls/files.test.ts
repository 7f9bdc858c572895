import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { lacks } from "../../support/programs.js";
import { git, tempDir } from "../../support/repository.js";
import { call, GREETS, MENDED, plan, report, shell, task, write } from "../../support/script.js";
import { changed, local } from "./projects.js";

const BRANCH = "harness/local-greet";
const mend = write("greet.sh", MENDED);
const edit = (path, old, replacement) => call("edit_file", { path, old, new: replacement });

function toolAnswers(model) {
  const { messages } = model.requests.findLast(({ role }) => role === "executor");
  return messages.filter(({ role }) => role === "tool").map(({ content }) => content);
}

describe("an executor's changes", () => {
  it("keep every byte that an edit does not name, and are committed as git would", async () => {
    const files = {
      "price.txt": "cost: none\n",
      "crlf.txt": "one\r\ntwo\r\nthree\r\n",
      "mixed.txt": "\uFEFFone\r\ntwo\nthree\r\nfour",
      "twice.txt": "same\nother\nsame\n",
      "spaced.py": "def total():\n    return  price + tax\n",
      "old name.txt": "moved\n",
      "gone.txt": "gone\n",
      "tool.sh": "true\n",
    };
    const odd = ["with space.txt", `it's "quoted".txt`, "café/naïve.txt", "-rf", ":(top)*.txt"];
    const steps = [
      edit("twice.txt", "same", "first"),
      edit("spaced.py", "return price + taxes", "return 0"),
      edit("spaced.py", "return price + tax", "return price"),
      edit("price.txt", "cost: none", "cost: $& and $$"),
      edit("crlf.txt", "one\ntwo", "1\n2"),
      edit("mixed.txt", "three", "3"),
      ...odd.map((path) => write(path, path)),
      call("write_file", { path: "gone.txt", delete: true }),
      shell("mv 'old name.txt' 'new name.txt' && chmod +x tool.sh && ln -s greet.sh link"),
      shell(String.raw`printf '\0\377\r\n' > image.png`),
    ];
    const project = await local({
      files,
      config: { agents: { executor: { allow: ["mv|chmod|ln"] } } },
      script: { executor: [[mend, ...steps, report()]] },
    });
    const { dir, base } = project;
    git(dir, "update-index", "--add", "--cacheinfo", `160000,${base},library`);
    git(dir, "commit", "--quiet", "--message", "Add a submodule");
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    const [, twice, roughly] = toolAnswers(project.model);
    expect(twice).toMatch(/INVALID_INPUT.*more than once[^]*1\W+same[^]*3\W+same/);
    expect(roughly).toMatch(/INVALID_INPUT[^]*return {2}price \+ tax/);
    const bytes = (path) => execFileSync("git", ["cat-file", "blob", `${BRANCH}:${path}`], { cwd: dir });
    const expected = {
      "price.txt": "cost: $& and $$\n",
      "crlf.txt": "1\r\n2\r\nthree\r\n",
      "mixed.txt": "\uFEFFone\r\ntwo\n3\r\nfour",
      "spaced.py": "def total():\n    return price\n",
      "new name.txt": "moved\n",
      link: "greet.sh",
      ...Object.fromEntries(odd.map((path) => [path, path])),
    };
    for (const [path, content] of Object.entries(expected)) expect(bytes(path).toString(), path).toBe(content);
    expect([...bytes("image.png")]).toEqual([0, 255, 13, 10]);
    const others = ["gone.txt", "greet.sh", "image.png", "tool.sh"];
    expect(changed(dir, "main", BRANCH).sort()).toEqual([...Object.keys(expected), ...others].sort());
    const modes = git(dir, "ls-tree", BRANCH, "gone.txt", "library", "link", "tool.sh").match(/^\d+/gm);
    expect(modes).toEqual(["160000", "120000", "100755"]);
  });
});

describe.skipIf(lacks("unruly commands", "bwrap"))("a command", () => {
  it("ends though it leaves a child on the pipe, reads stdin or prints 1 GB, with its head and tail kept", async () => {
    const steps = ["sleep 86399 & echo started", "cat; echo read", "echo first; head -c 1G < <(yes); echo last"];
    const project = await local({
      config: { sandbox: { mode: "bubblewrap" } },
      script: { executor: [[...steps.map(shell), mend, report()]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    const [child, stdin, flood] = toolAnswers(project.model);
    expect(child).toContain("[exit code 0]\nstarted");
    expect(stdin).toContain("[exit code 0]\nread");
    expect(flood).toMatch(/\[exit code 0\]\nfirst\ny\n\[The line above, \d+ more times\]\n[^]*\nlast$/);
    expect(flood.length).toBeLessThan(50_000);
    expect(execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })).not.toMatch(/^sleep 86399/m);
  });
});

describe("a command that never ends", () => {
  it("is stopped on time with its children, without a sandbox too", async () => {
    const project = await local({
      config: { agents: { executor: { allow: ["sleep"], command_timeout_ms: 3000 } } },
      script: { executor: [[shell("echo started; sleep 86398 & sleep 86398"), mend, report()]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(toolAnswers(project.model)[0]).toContain("[timed out and was stopped]\nstarted");
    expect(execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })).not.toMatch(/^sleep 86398/m);
  });
});

describe("the checks", () => {
  it("leave their output out of the pull request, but not new source that they format or write beside", async () => {
    const files = {
      "make.sh":
        "mkdir lib notes; echo 'echo  hello' > lib/word.sh; echo read > notes/a.md; echo . lib/word.sh > greet.sh",
      "ci.sh": `set -e
        for file in lib/*.sh notes/*.md; do if [ -f $file ]; then sed -i 's/  / /' $file; fi; done
        mkdir -p out notes
        if [ -f lib/word.sh ]; then cp lib/word.sh lib/word.o; fi
        echo ran > out/run-$$-$RANDOM.log
        echo ran > notes/last.log`,
    };
    const project = await local({
      files,
      config: { ci: { retries: 0 }, agents: { executor: { allow: ["bash"] } } },
      script: { executor: [[shell("bash make.sh && bash ci.sh"), report()]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(changed(project.dir, "main", BRANCH)).toEqual(["greet.sh", "lib/word.sh", "notes/a.md"]);
    expect(project.body()).toContain("Left out as output of the checks");
    expect(project.model.conversations("executor")).toHaveLength(1);
  });

  it("rerun a test that fails once, disclose it, and start no fixer", async () => {
    const failOnce = (mark) => `${GREETS.command} || exit 0; test -e ${mark} || { touch ${mark}; exit 1; }`;
    const marks = tempDir();
    const criteria = [GREETS, { description: "It is steady", command: failOnce(join(marks, "check")) }];
    const project = await local({
      files: { "ci.sh": failOnce(join(marks, "ci")) },
      script: { planner: [[plan([task("T1", { acceptance_criteria: criteria })])]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    expect(project.body()).toContain("Checks that passed only on a rerun");
    expect(project.body()).toContain("is flaky: it failed, then passed on a rerun");
    expect(project.model.conversations("executor")).toHaveLength(1);
  });
});
