import { expect, test } from "vitest";
import { stringify } from "yaml";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { Git } from "../../../actions/lib/git/git.js";
import { inferCommands } from "../../../actions/lib/workspace/commands/infer.js";
import { Project } from "../../../actions/lib/workspace/project.js";
import { createRepository } from "../../support/repository.js";

const CI = ".github/workflows/ci.yml";
const NODE = { "package.json": JSON.stringify({ scripts: { test: "node --test" } }), "package-lock.json": "" };
const OWN_NODE = process.versions.node.split(".")[0];

const job = (steps, fields = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)),
  ...fields,
});
const workflow = (jobs, fields = {}) => stringify({ on: ["push", "pull_request"], jobs, ...fields });

async function candidates(files, settings = {}) {
  const { gitDir, commit } = createRepository({ ...NODE, ...files });
  return inferCommands(await Project.at(new Git(gitDir), commit), configSchema.parse(settings), process.env);
}
const infer = async (jobs, files = {}) => (await candidates({ [CI]: workflow(jobs), ...files }))[0];
const reasons = ({ not_run }) => Object.fromEntries(not_run.map(({ check, reason }) => [check, reason]));

test("installing goes to setup, and linters and tests to CI, with their variables and folders", async () => {
  const text = workflow(
    {
      test: job(["npm ci\nnode --version\nnpm run unit-test", { run: "npm test", "working-directory": "web app" }]),
      lint: job(["npm ci", 'echo "LEVEL=2" >> $GITHUB_ENV', { run: "npm run lint", env: { MODE: "a b" } }]),
    },
    { env: {} },
  );
  for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
    expect((await candidates({ [CI]: saved }))[0]).toMatchObject({
      setup: "npm ci",
      ci: `(export "LEVEL=2"; export MODE='a b'; npm run lint)\nnpm run unit-test\n(cd './web app'; npm test)`,
      sources: { ci: { kind: "workflow", files: [CI] } },
    });
  }
});

test("one Linux entry of a matrix is taken: an ordinary one, on the machine's toolchain", async () => {
  const matrix = {
    os: ["windows-latest", "ubuntu-latest"],
    node: ["nightly", 4, OWN_NODE],
    include: [{ node: OWN_NODE, flag: "--own" }],
  };
  const steps = [
    { uses: "actions/setup-node@v4", with: { "node-version": "${{ matrix.node }}" } },
    { run: "npm run old", if: "matrix.node == 4" },
    { run: "npm run on-windows", if: "runner.os == 'Windows'" },
    "npm test -- ${{ matrix.flag || '--none' }}",
  ];
  expect(await infer({ test: job(steps, { "runs-on": "${{ matrix.os }}", strategy: { matrix } }) })).toMatchObject({
    setup: "npm ci",
    ci: "npm test -- --own",
    toolchains: [{ tool: "node", version: OWN_NODE, from: CI }],
  });
});

test("a matrix's other entries add their linters, and the job's own token leaves nothing out", async () => {
  const matrix = { task: ["test", "lint", "size"] };
  const env = { GITHUB_TOKEN: "${{ secrets.GITHUB_TOKEN }}" };
  const found = await infer({ a: job(["npm ci", "npm run ${{ matrix.task }}"], { strategy: { matrix }, env }) });
  expect(found.ci).toBe("npm run lint\nnpm run test");
  expect(reasons(found)).toEqual({ "npm run size": "belongs to another entry of the matrix" });
});

test.each(["node old.js; npm rm eslint", "ls node_modules | grep ^eslint | xargs -n 1 npm rm"])(
  "another entry's `%s` is not taken for its linter",
  async (removal) => {
    const forOld = (node) => `if [[ "$(cut -d. -f1 <<< "${node}")" -lt 10 ]]; then ${removal}; fi`;
    const setUp = { uses: "actions/setup-node@v4", with: { "node-version": "${{ matrix.node }}" } };
    const steps = [setUp, "npm ci", forOld("${{ matrix.node }}"), "npm test", "npm run lint"];
    const found = await infer({ a: job(steps, { strategy: { matrix: { node: ["8", OWN_NODE] } } }) });
    expect(found.ci).toBe(`${forOld(OWN_NODE)}\nnpm test\nnpm run lint`);
  },
);

test("local reusable workflows and composite actions are followed, with their inputs", async () => {
  const inputs = { suite: { default: "unit" }, level: { default: "low" } };
  const found = await infer(
    { call: { uses: "./.github/workflows/shared.yml", with: { level: "high" } } },
    {
      ".github/workflows/shared.yml": workflow(
        { test: job([{ uses: "./.github/actions/deps" }, "npm test -- ${{ inputs.suite }} ${{ inputs.level }}"]) },
        { on: { workflow_call: { inputs } } },
      ),
      ".github/actions/deps/action.yml": stringify({
        inputs: { flags: { default: "--ignore-scripts" } },
        runs: { using: "composite", steps: [{ run: "npm ci ${{ inputs.flags }}", shell: "bash" }] },
      }),
    },
  );
  expect(found).toMatchObject({ setup: "npm ci --ignore-scripts", ci: "npm test -- unit high" });
});

test("what publishes, needs a secret or an event, or is an action is left out, and listed", async () => {
  const found = await infer({
    test: job([
      { uses: "actions/checkout@v4" },
      "npm ci",
      "npm test",
      "npm publish",
      "npm audit",
      { run: "npm run live", env: { KEY: "${{ secrets.KEY }}" } },
      'check-title "${{ github.event.pull_request.title }}"',
      { run: 'check-ref "$REF"', env: { REF: "${{ github.head_ref }}" } },
      { uses: "acme/spell-check@v1" },
    ]),
    site: job(["./site.sh"], { environment: "production" }),
    old: job(["npm ci", "npm add left-pad@0.0.1", "npm test"]),
    mac: job(["npm test"], { "runs-on": "macos-15" }),
    tagged: job(["./tag.sh"], { if: "github.event_name == 'push' && github.repository == 'acme/app'" }),
  });
  expect(found).toMatchObject({ setup: "npm ci", ci: "npm test" });
  expect(reasons(found)).toEqual({
    "npm publish": "publishes",
    "npm audit": "needs the network",
    "npm run live": "needs a secret",
    'check-title "${{ github.event.pull_request.title }}"': "needs a value that only its workflow run has",
    'check-ref "$REF"': "needs a value that only its workflow run has",
    "acme/spell-check": "is an action",
    "ci.yml: site": "deploys to an environment",
    "ci.yml: old": "changes the source or its dependencies first",
    "ci.yml: mac": "has no Linux entry that must pass",
  });
});

test.each([
  ["pull_request_target", workflow({ a: job(["./other-test.sh"]) }, { on: "pull_request_target" })],
  ["closing", workflow({ a: job(["./other-test.sh"]) }, { on: { pull_request: { types: ["closed"] } } })],
  ["broken YAML", "on: pull_request\n\tjobs: ["],
  ["a circle of calls", workflow({ a: { uses: `./${CI}` } })],
])("a workflow of %s gives no command", async (_, text) => {
  expect((await candidates({ [CI]: text }))[0]).toMatchObject({
    ci: "npm test",
    sources: { ci: { kind: "manifest" } },
  });
});

test("a job that may run, for all that is known here, is taken", async () => {
  const condition = "needs.changes.outputs.code == 'true' && github.repository_owner == 'acme'";
  expect((await infer({ a: job(["npm run all-tests"], { if: condition }) })).ci).toBe("npm run all-tests");
});

test("the manifests give the tests that no job runs here, and are tried when the workflow's fail", async () => {
  expect((await infer({ lint: job(["npm ci", "npm run lint"]) })).ci).toBe("npm run lint\nnpm test");
  const all = await candidates({ [CI]: workflow({ a: job(["npm ci", "npm run lint", "npm run test:ci"]) }) });
  expect(all.map(({ ci }) => ci)).toEqual([
    "npm run lint\nnpm run test:ci",
    "npm run lint\nnpm test",
    "npm test",
    "npm test",
  ]);
});

test("a configured command is in every candidate", async () => {
  const all = await candidates(
    { [CI]: workflow({ a: job(["npm install", "npm test"]) }) },
    { ci: { command: "./ci" } },
  );
  expect(all.map(({ setup, ci }) => [setup, ci])).toEqual([
    ["npm install", "./ci"],
    ["npm ci", "./ci"],
    ["npm install --no-package-lock", "./ci"],
  ]);
});

test("a Python package is installed as editable, and a tool's failure does not stop setup", async () => {
  const found = await infer({
    a: job(["sudo apt-get install x", "pip install mypy", "pip install --user '.[test]'", "pytest"]),
  });
  expect(found.setup).toBe("pip install mypy || true\npip install -e '.[test]'");
});

test("a step that fixes files is not run, unless its job then looks for a difference", async () => {
  const fixing = await infer({ autofix: job(["npm run lint:fix"]), test: job(["npx eslint .", "npm test"]) });
  const comparing = await infer({ test: job(["npx prettier --write .", "git diff --exit-code", "npm test"]) });

  expect(fixing.ci).not.toContain("lint:fix");
  expect(reasons(fixing)["npm run lint:fix"]).toContain("fixes files");
  expect(comparing.ci).toContain("prettier --write");
});
