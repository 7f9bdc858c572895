import { posix } from "node:path";
import type { Project } from "../project.js";
import { shellWord } from "../../run/shell-word.js";
import type { Ecosystem, Steps } from "./ecosystem.js";

const TEST_FILES = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const REQUIREMENTS =
  /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(base|dev|tests?))\.txt$/;
const TEST_SETS = ["test", "tests", "testing", "dev"];

/** Which of the usual names for test dependencies a TOML or INI table defines. */
function testSets(text: string, table: string): string[] {
  const body = text.split(/^(?=\[)/m).find((section) => section.startsWith(`[${table}]`)) ?? "";
  return TEST_SETS.filter((name) => new RegExp(`^\\s*["']?${name}["']?\\s*=`, "m").test(body));
}

/** A script that is only named like a test would have pytest fail for finding none. */
async function firstTestOf(project: Project): Promise<string | undefined> {
  for (const path of project.find(TEST_FILES)) {
    if (/\bdef test|\bclass \w*Test|TestCase|pytest/.test(await project.read(path))) return path;
  }
  return undefined;
}

function unittestCommand(project: Project, firstTest: string): string {
  const folder = posix.dirname(firstTest);
  const isDiscovered = folder === "." || project.has(`${folder}/__init__.py`);
  return `python -m unittest discover${isDiscovered ? "" : ` -s ${shellWord(folder)}`}`;
}

async function lockedTests(project: Project, lockFile: string, runner: string): Promise<string[]> {
  const firstTest = await firstTestOf(project);
  if (!firstTest) return [];
  const hasPytest = /^name = "pytest"|^pytest\s*=/m.test(await project.read(lockFile));
  return [`${runner} ${hasPytest ? "python -m pytest" : unittestCommand(project, firstTest)}`];
}

async function pipArguments(project: Project, pyproject: string): Promise<string[]> {
  const words = project.find(REQUIREMENTS).map((path) => `-r ${path}`);
  if (project.has("setup.py") || /^\[(project|build-system)\]/m.test(pyproject)) {
    const setupScript = await project.read("setup.py");
    const extras = new Set([
      ...testSets(pyproject, "project.optional-dependencies"),
      ...testSets(await project.read("setup.cfg"), "options.extras_require"),
      ...TEST_SETS.filter((name) => new RegExp(`["']${name}["']\\s*:`).test(setupScript)),
    ]);
    words.push(`-e ${shellWord(extras.size > 0 ? `.[${[...extras].join(",")}]` : ".")}`);
  }
  return words;
}

async function pipSteps(project: Project, pyproject: string): Promise<Steps> {
  const words = await pipArguments(project, pyproject);
  const groups = testSets(pyproject, "dependency-groups").map((name) => `--group ${name}`);
  const firstTest = await firstTestOf(project);
  if (firstTest && words.length + groups.length === 0) {
    const source = await project.read(firstTest);
    const needsNothing = source.includes("TestCase") && !source.includes("pytest");
    if (needsNothing) return { setup: [], ci: [unittestCommand(project, firstTest).replace("python", "python3")] };
  }
  words.push(...groups, ...(firstTest ? ["pytest"] : []));
  const upgrade = groups.length > 0 ? ["pip install 'pip>=25.1'"] : [];
  return {
    setup: words.length > 0 ? [...upgrade, `pip install ${words.join(" ")}`] : [],
    ci: firstTest ? ["python -m pytest"] : [],
  };
}

export const python: Ecosystem = {
  manifests: ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt"],
  async steps(project) {
    const pyproject = await project.read("pyproject.toml");
    if (project.has("uv.lock")) {
      const extras = testSets(pyproject, "project.optional-dependencies").map((name) => ` --extra ${name}`);
      const groups = testSets(pyproject, "dependency-groups").map((name) => ` --group ${name}`);
      const setup = [`uv sync --locked${[...extras, ...groups].join("")}`];
      return { setup, ci: await lockedTests(project, "uv.lock", "uv run --no-sync") };
    }
    if (project.has("poetry.lock") || /^\[tool\.poetry[\].]/m.test(pyproject)) {
      const lockFile = project.has("poetry.lock") ? "poetry.lock" : "pyproject.toml";
      return { setup: ["poetry install"], ci: await lockedTests(project, lockFile, "poetry run") };
    }
    return pipSteps(project, pyproject);
  },
};
