import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { npmRegistry } from "../support/npm-registry.js";
import { runProcess } from "../support/process.js";
import { lacks, lacksRegistry } from "../support/programs.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { call, plan, report, task, write } from "../support/script.js";

const GUIDE = "Name every function after a bird.";

const packageJson = (dependencies) => JSON.stringify({ name: "app", scripts: { test: "node test.js" }, dependencies });
const cargoToml = (lines) => `[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${lines}\n`;
const goMod = (lines) => `module example.com/app\n\ngo 1.19\n\n${lines}\n`;
// Neither imports the standard library, which Go would take half a minute to compile.
const [GO_FIRST, GO_SECOND] = ["github.com/inconshreveable/mousetrap", "github.com/bahlo/generic-list-go"];
const goImport = (module) => `package app\n\nimport _ "${module}"\n`;

/** Each has one dependency; `change` uses a second, and `proof` passes only once that is installed. */
const PROJECTS = {
  Node: {
    program: "npm",
    guide: "AGENTS.md",
    env: async () => {
      const { url } = await npmRegistry({ one: "module.exports = 1", two: "module.exports = 2" });
      return { npm_config_registry: url, npm_config_cache: tempDir() };
    },
    files: { "package.json": packageJson({ one: "1.0.0" }), "test.js": 'require("one");\n' },
    lock: { file: "package-lock.json", command: "npm install --package-lock-only --no-audit", gains: "two-1.0.0" },
    change: {
      "package.json": packageJson({ one: "1.0.0", two: "1.0.0" }),
      "test.js": 'require("one"); require("two");\n',
    },
    proof: `node -e 'require("two")'`,
    commands: { setup_command: "npm ci", ci_command: "npm test" },
  },
  Python: {
    program: "python3",
    probe: "python3 -m pip index versions six --retries 0",
    guide: "CLAUDE.md",
    files: { "requirements.txt": "six==1.16.0\n", "test_app.py": "import six\ndef test_six(): assert six.PY3\n" },
    change: {
      "requirements.txt": "six==1.16.0\nidna==3.10\n",
      "test_app.py": "import idna, six\ndef test_six(): assert idna.encode(six.u('a')) == b'a'\n",
    },
    proof: "python -c 'import idna'",
    commands: { setup_command: "pip install -r requirements.txt pytest", ci_command: "python -m pytest" },
  },
  Go: {
    program: "go",
    probe: `go list -m -versions ${GO_FIRST}`,
    guide: "AGENTS.md",
    files: { "go.mod": goMod(`require ${GO_FIRST} v1.1.0`), "app.go": goImport(GO_FIRST) },
    lock: { file: "go.sum", command: "go mod tidy", gains: GO_SECOND },
    change: {
      "go.mod": goMod(`require ${GO_FIRST} v1.1.0\nrequire ${GO_SECOND} v0.2.0`),
      "list.go": goImport(GO_SECOND),
    },
    proof: `go list ${GO_SECOND}`,
    commands: { setup_command: "go mod download", ci_command: "go vet ./... && go test ./..." },
  },
  Rust: {
    program: "cargo",
    probe: `d=$(mktemp -d) && trap 'rm -r $d' EXIT && cd $d && cargo init -q --name probe && cargo add -q cfg-if`,
    guide: "CLAUDE.md",
    files: { "Cargo.toml": cargoToml('cfg-if = "=1.0.0"'), "src/main.rs": "use cfg_if as _;\nfn main() {}\n" },
    lock: { file: "Cargo.lock", command: "cargo generate-lockfile", gains: 'name = "fnv"' },
    change: {
      "Cargo.toml": cargoToml('cfg-if = "=1.0.0"\nfnv = "=1.0.7"'),
      "src/main.rs": "use cfg_if as _;\nuse fnv as _;\nfn main() {}\n",
    },
    proof: "cargo tree | grep fnv",
    commands: { setup_command: "cargo fetch --locked", ci_command: "cargo test --workspace" },
  },
};

async function withLockFile({ files, lock }, env) {
  if (!lock) return files;
  const cwd = tempDir();
  writeFiles(cwd, files);
  const { code, output } = await runProcess("bash", ["-c", lock.command], { cwd, env: { ...process.env, ...env } });
  expect(code, output).toBe(0);
  return { ...files, [lock.file]: readFileSync(join(cwd, lock.file), "utf8") };
}

describe.skipIf(lacks("toolchains, end to end", "bwrap"))("a repository with no setup or CI config", () => {
  for (const [language, subject] of Object.entries(PROJECTS)) {
    const { program, probe, guide, lock, change, proof, commands } = subject;
    const suite = `${language}, end to end`;
    const isSkipped = lacks(suite, program) || (probe !== undefined && lacksRegistry(suite, probe));

    it.skipIf(isSkipped)(
      `gets its dependencies, and one that a task adds: ${language}`,
      { timeout: 300_000 },
      async () => {
        const env = await subject.env?.();
        const edits = Object.entries(change).map(([path, content]) => write(path, content));
        const project = await localProject({
          files: { ...(await withLockFile(subject, env)), [guide]: GUIDE },
          env,
          config: {
            ci: { command: undefined },
            agents: { reviewer: { min_iterations: 1 }, executor: { max_retries: 0 } },
          },
          script: {
            planner: [[plan([task("T1", { acceptance_criteria: [{ description: "It is there", command: proof }] })])]],
            executor: [[...edits, call("install"), report()]],
          },
        });
        const { code, run, output } = await project.run();

        expect(code, output).toBe(0);
        expect(run.plan).toMatchObject(commands);
        expect(project.model.conversations("executor")).toHaveLength(1);
        const changed = git(project.dir, "diff", "--name-only", "main", "harness/local-greet").split("\n");
        expect(changed).toEqual([...Object.keys(change), ...(lock ? [lock.file] : [])].sort());
        if (lock) expect(project.published(lock.file)).toContain(lock.gains);
        for (const role of ["planner", "executor", "reviewer"]) {
          expect(JSON.stringify(project.model.conversations(role)[0].messages)).toContain(GUIDE);
        }
      },
    );
  }
});
