import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles } from "../support/repository.js";
import { ISSUE, opening, propose } from "../support/script.js";

const passing = (name) => `require("node:test")("${name}", () => {});\n`;
const FILES = {
  Makefile: ".PHONY: test\ntest:\n\t./lost-runner\n",
  "test/a.test.js": passing("a"),
  "test/b.test.js": passing("b"),
};

const project = ({ files = FILES, config = {}, ...rest }) =>
  localProject({
    files,
    config: { agents: { reviewer: { min_iterations: 1 } }, ci: { command: undefined }, ...config },
    ...rest,
  });
const answers = (model) =>
  model.requests
    .filter(({ role, turn }) => role === "repairer" && turn > 0)
    .map(({ messages }) => messages.at(-1).content);

describe.skipIf(lacks("the repair of inferred commands", "bwrap", "make"))(
  "when inferred commands fail on the base",
  () => {
    it("a model's are proved, shown and remembered, and it never sees the issue", async () => {
      const proposals = ["node --test || true", "node --test test/a.test.js", "node test/a.test.js", "node --test"];
      const { run, cli, dir, model, body } = await project({
        script: { repairer: [proposals.map((ci) => propose("", ci))] },
      });

      expect((await run()).run).toMatchObject({
        status: "succeeded",
        plan: { ci_command: "node --test", origin: { sources: { ci: { kind: "model" } } } },
        ci: { tests: { passed: 2 } },
      });
      expect(answers(model)).toEqual([
        expect.stringContaining("could hide a failure"),
        expect.stringContaining("It runs 1 of the 2 tests"),
        expect.stringContaining("does not run these test files: test/b.test.js"),
      ]);
      const [asked] = model.conversations("repairer");
      expect(opening(asked)).toContain("lost-runner");
      expect(JSON.stringify(asked.messages)).not.toContain(ISSUE.title);
      expect(body()).toMatch(/A model proposed[^]*ci:\n {2}command: node --test/);

      commitFiles(dir, { "issues/next.md": "# Again\n" });
      expect((await cli("run", "issues/next.md")).code).toBe(0);
      expect(model.conversations("repairer")).toHaveLength(1);
    });

    it("a command that only looks like tests is refused, and the stop says where the guess came from", async () => {
      const { run, model } = await project({ script: { repairer: [[propose("", "sh -c : tests")]] } });

      expect((await run()).run).toMatchObject({
        status: "waiting",
        error_code: "base_red",
        error: expect.stringContaining("inferred from Makefile"),
      });
      expect(answers(model)[0]).toContain("still passes when every test file is broken");
      expect(answers(model).length).toBeLessThan(5);
    });

    it("one that passes and runs nothing, as make does beside a folder with the target's name, is found out", async () => {
      const { run } = await project({ files: { ...FILES, Makefile: "test:\n\tnode --test\n" } });
      expect((await run()).run.notices).toContainEqual(expect.stringContaining("CI ran no tests"));
    });

    it("a proposal may drop neither a linter that passes, nor one that fails and nothing else", async () => {
      const scripts = { lint: "true", typecheck: "false", test: "node --test" };
      const proposals = ["npm run lint\nnpm test", "npm test\nnode --check test/a.test.js\nnode -v", ""];
      const { run, model } = await project({
        files: { ...FILES, "package.json": JSON.stringify({ scripts }) },
        config: { setup: { command: "" } },
        script: { repairer: [proposals.map((ci) => propose("", ci))] },
      });

      expect((await run()).run.ci).toMatchObject({ passed: true, not_checked: [{ check: "npm run typecheck" }] });
      expect(answers(model)).toEqual([
        expect.stringContaining("no better"),
        expect.stringContaining("keep it as it is"),
      ]);
    });

    it("a proposed setup gets no secret, and a configured CI stays", async () => {
      const { run } = await project({
        files: { ...FILES, "package.json": '{"scripts": {"preinstall": "false"}}' },
        env: { REGISTRY_TOKEN: "a-long-secret-value" },
        config: { setup: { secrets: ["REGISTRY_TOKEN"] }, ci: { command: "cd test && node --test" } },
        script: { repairer: [[propose('test -z "$REGISTRY_TOKEN"', "true")]] },
      });
      const { output, run: state } = await run();
      expect(state.plan, output).toMatchObject({
        setup_command: 'test -z "$REGISTRY_TOKEN"',
        ci_command: "cd test && node --test",
      });
    });

    it("a setup error that cannot pass ends the run at its first attempt", async () => {
      const { run } = await project({ files: { "package.json": "{" } });
      expect((await run()).run).toMatchObject({
        status: "failed",
        error_code: "setup_failed",
        attempt: 1,
        error: expect.stringContaining("inferred from package.json"),
      });
    });

    it("the doctor gives the lines to paste", async () => {
      const { cli } = await project({ script: { repairer: [[propose("", "node --test")]] } });
      expect((await cli("doctor")).output).toMatch(/A model proposed these commands[^]*command: node --test/);
    });

    it("with no CI at all, nothing says that every check passes", async () => {
      const { output, run } = await (await project({ files: {} })).run();
      expect(run.status).toBe("succeeded");
      expect(output).toContain("no CI command");
      expect(output).not.toContain("every check passes");
    });
  },
);
