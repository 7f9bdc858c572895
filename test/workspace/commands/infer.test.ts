import { expect, test } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { Git } from "../../../actions/lib/git/git.js";
import { resolveCommands } from "../../../actions/lib/workspace/commands/infer.js";
import { createRepository } from "../../support/repository.js";

const manifest = (scripts, rest = {}) => JSON.stringify({ scripts, ...rest });
const TESTED = manifest({ test: "node --test" });
const UNLOCKED = "npm install --no-package-lock";
const PYTEST = { "test_a.py": "def test_a(): pass" };
const GO_CI = "go vet ./... && go test ./...";

function resolve(files, settings = {}) {
  const { gitDir, commit } = createRepository(files);
  return resolveCommands(new Git(gitDir), commit, configSchema.parse(settings));
}

test.each([
  ["nothing known", { "README.md": "" }, null, null],
  [
    "npm",
    { "package.json": manifest({ test: "t", lint: "l" }), "package-lock.json": "" },
    "npm ci",
    "npm run lint && npm test",
  ],
  ["a manifest with a BOM", { "package.json": `\uFEFF${TESTED}\r\n` }, UNLOCKED, "npm test"],
  ["a broken manifest", { "package.json": "{" }, UNLOCKED, null],
  ["npm's placeholder", { "package.json": manifest({ test: 'echo "Error: no test specified"' }) }, UNLOCKED, null],
  ["pnpm", { "package.json": TESTED, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  ["a pinned manager", { "package.json": manifest({}, { packageManager: "pnpm@9.1.0+sha1.a" }) }, "pnpm install", null],
  ["Yarn 1", { "package.json": TESTED, "yarn.lock": "" }, "yarn install --frozen-lockfile", "yarn test"],
  ["modern Yarn", { "package.json": TESTED, "yarn.lock": "__metadata:\n" }, "yarn install --immutable", "yarn test"],
  [
    "pip",
    { "requirements.txt": "six", "test_a.py": "def test_a(): pass" },
    "pip install -r requirements.txt pytest",
    "python -m pytest",
  ],
  [
    "a Python package",
    { "pyproject.toml": "[project]\r\n[project.optional-dependencies]\r\ntest = []\r\ngpu = []\r\n" },
    "pip install -e '.[test]'",
    null,
  ],
  ["bare unittest", { "tests/test_a.py": "class A(TestCase)" }, null, "python3 -m unittest discover -s tests"],
  [
    "uv",
    { "pyproject.toml": "", "uv.lock": 'name = "pytest"', "test_a.py": "def test_a(): pass" },
    "uv sync --locked",
    "uv run --no-sync python -m pytest",
  ],
  [
    "Poetry",
    { "pyproject.toml": "[tool.poetry]", "test_a.py": "def test_a(): pass" },
    "poetry install",
    "poetry run python -m unittest discover",
  ],
  ["bun", { "package.json": TESTED, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  ["bun's own runner", { "package.json": "{}", "bunfig.toml": "", "a.test.ts": "" }, "bun install", "bun test"],
  [
    "PDM",
    { "pyproject.toml": "", "pdm.lock": 'name = "pytest"', ...PYTEST },
    "pdm install",
    "pdm run python -m pytest",
  ],
  [
    "TOML that no pattern would read",
    { "pyproject.toml": 'project = { name = "a", optional-dependencies = { "tests" = [] } }', ...PYTEST },
    "pip install -e '.[tests]' pytest",
    "python -m pytest",
  ],
  ["tox", { "setup.py": "", "tox.ini": "[testenv]\ndeps = a", ...PYTEST }, "pip install -e . pytest", "tox -e py"],
  [
    "nox",
    { "setup.py": "", "noxfile.py": "def tests(s): pass", ...PYTEST },
    "pip install -e . pytest",
    "nox -r -s tests",
  ],
  [
    "Hatch",
    { "pyproject.toml": '[project]\n[tool.hatch.envs.default.scripts]\ntest = "pytest"', ...PYTEST },
    "pip install -e . pytest",
    "hatch run default:test",
  ],
  ["Maven beside Gradle", { "pom.xml": "", "build.gradle": "" }, "mvn -B -q validate", "mvn -B test"],
  [
    "Gradle's wrapper",
    { "build.gradle.kts": "", gradlew: "", "gradle/wrapper/gradle-wrapper.jar": "" },
    "./gradlew --quiet help",
    "./gradlew test",
  ],
  [
    "CMake ahead of a Makefile",
    { "CMakeLists.txt": 'project(a)\noption(A_BUILD_TESTS "" OFF)\nenable_testing()', Makefile: "test:\n" },
    null,
    "cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error",
  ],
  [
    "a Makefile's tests where CMake has none",
    { "CMakeLists.txt": "project(a)", Makefile: "test:\n" },
    null,
    "make test",
  ],
  ["Go beside a Makefile", { "go.mod": "", Makefile: "test:\n" }, "go mod download", GO_CI],
  ["Rust", { "Cargo.toml": "", "Cargo.lock": "" }, "cargo fetch --locked", "cargo test --workspace"],
  ["a script named like a test", { "scripts/test_connection.py": "connect()" }, null, null],
  [
    "lint beside a Makefile's tests",
    { "package.json": manifest({ lint: "l" }), Makefile: "test:\n" },
    UNLOCKED,
    "npm run lint && make test",
  ],
  [
    "a root with no tests over a folder with some",
    { "package.json": manifest({}), "frontend/package.json": TESTED, "tools/package.json": manifest({}) },
    `${UNLOCKED} && (cd ./frontend && ${UNLOCKED})`,
    "(cd ./frontend && npm test)",
  ],
  [
    "npm workspaces",
    { "package.json": manifest({}, { workspaces: ["apps/*"] }) },
    UNLOCKED,
    "npm test --workspaces --if-present",
  ],
  ["Make", { Makefile: "test := 1\nall check: a\n" }, null, "make check"],
  [
    "a mixed repository",
    { "go.mod": "", "web app/package.json": TESTED, "docs/package.json": TESTED },
    `(cd './web app' && ${UNLOCKED}) && go mod download`,
    `(cd './web app' && npm test) && ${GO_CI}`,
  ],
])("infers the commands for %s", async (_, files, setup, ci) => {
  expect(await resolve(files)).toMatchObject({ setup, ci });
});

test("the config wins, and an empty command is none", async () => {
  const settings = { setup: { command: "" }, ci: { command: "./ci" } };
  expect(await resolve({ "package.json": TESTED }, settings)).toMatchObject({ setup: null, ci: "./ci" });
});
