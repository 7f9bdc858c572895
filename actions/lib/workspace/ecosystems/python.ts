import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import type { Project } from "../project.js";
import { addWith, type Ecosystem, type Steps } from "./ecosystem.js";
import { Pyproject, pythonDependencies, pythonDownload, pythonTools } from "./python-tools.js";

const TEST_FILES = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/;
const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?|testing)|tests?\/requirements)\.txt$/;
const TEST_SETS = ["test", "tests", "testing", "dev"];

/** Which of the usual names for test dependencies a table defines. */
const testSets = (pyproject: Pyproject, table: string) => TEST_SETS.filter((name) => pyproject.has(`${table}.${name}`));

/** Looks inside the files, since pytest fails if a file that is only named like a test is all that it finds. */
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

/** pytest does not look in a file that is named just `test.py` or `tests.py`. */
const pytestCommand = (firstTest: string) =>
  /(^|\/)tests?\.py$/.test(firstTest) ? "python -m pytest -o 'python_files=test*.py *_test.py'" : "python -m pytest";

/** The commands of the package manager that the project is locked with, and the file that names all its packages. */
function managerOf(project: Project, pyproject: Pyproject) {
  const options = (option: string, table: string) =>
    testSets(pyproject, table)
      .map((name) => ` ${option} ${name}`)
      .join("");
  const [EXTRAS, GROUPS] = ["project.optional-dependencies", "dependency-groups"];
  if (project.has("uv.lock")) {
    const setup = `uv sync --locked${options("--extra", EXTRAS)}${options("--group", GROUPS)}`;
    return { setup, run: "uv run --no-sync", list: "uv.lock" };
  }
  if (project.has("poetry.lock") || pyproject.has("tool.poetry")) {
    const setup = `poetry install${options("--with", "tool.poetry.group")}${options("--extras", EXTRAS)}`;
    return { setup, run: "poetry run", list: project.has("poetry.lock") ? "poetry.lock" : "pyproject.toml" };
  }
  if (project.has("pdm.lock") || pyproject.has("tool.pdm.dev-dependencies")) {
    return { setup: "pdm install", run: "pdm run", list: project.has("pdm.lock") ? "pdm.lock" : "pyproject.toml" };
  }
  return null;
}

/** The task runner that knows what the tests need, for a project whose manifests do not say. */
async function taskRunnerOf(project: Project, pyproject: Pyproject): Promise<string | null> {
  if (pyproject.has("tool.tox") || project.has("tox.toml") || /^\[testenv\]/m.test(await project.read("tox.ini")))
    return "tox -e py";
  const [, session] = /^def (tests?|unit\w*)\(/m.exec(await project.read("noxfile.py")) ?? [];
  if (session) return `nox -r -s ${session}`;
  const hatch = project.has("hatch.toml") ? await Pyproject.of(project, "hatch.toml") : pyproject.within("tool.hatch");
  if (hatch.has("envs.hatch-test")) return "hatch test";
  const script = ["default.scripts.test", "test.scripts.test", "test.scripts.run"].find((path) =>
    hatch.has(`envs.${path}`),
  );
  return script ? `hatch run ${script.replace(".scripts.", ":")}` : null;
}

/**
 * Test dependencies in PDM's and Poetry's own tables. Poetry's version syntax is not pip's, so only names are taken.
 */
function managersTestNeeds(pyproject: Pyproject): string[] {
  const listed = TEST_SETS.flatMap((name) => pyproject.get(`tool.pdm.dev-dependencies.${name}`) ?? []);
  const tables = ["dev-dependencies", ...TEST_SETS.map((name) => `group.${name}.dependencies`)];
  const named = tables.flatMap((table) => Object.keys(pyproject.get(`tool.poetry.${table}`) ?? {}));
  return [...listed, ...named].filter((need): need is string => typeof need === "string" && /^\w/.test(need));
}

async function pipSteps(project: Project, pyproject: Pyproject): Promise<Steps> {
  const [setupScript, setupConfig] = [await project.read("setup.py"), await project.read("setup.cfg")];
  const declared =
    setupConfig.split(/^(?=\[)/m).find((section) => section.startsWith("[options.extras_require]")) ?? "";
  const extras = TEST_SETS.filter(
    (name) =>
      pyproject.has(`project.optional-dependencies.${name}`) ||
      new RegExp(`^${name}\\s*=`, "m").test(declared) ||
      new RegExp(`["']${name}["']\\s*:`).test(setupScript),
  );
  const requirements = project.find(REQUIREMENTS);
  const groups = testSets(pyproject, "dependency-groups");
  const isPackage = project.has("setup.py") || pyproject.has("project") || pyproject.has("build-system");
  const words = [
    ...requirements.map((path) => `-r ${path}`),
    ...(isPackage ? [`-e ${shellWord(extras.length > 0 ? `.[${extras.join(",")}]` : ".")}`] : []),
    ...groups.map((name) => `--group ${name}`),
    ...managersTestNeeds(pyproject).map(shellWord),
  ];
  const firstTest = await firstTestOf(project);
  if (firstTest && words.length === 0) {
    const source = await project.read(firstTest);
    const needsNothing = source.includes("TestCase") && !source.includes("pytest");
    if (needsNothing) return { setup: [], ci: [unittestCommand(project, firstTest).replace("python", "python3")] };
  }
  if (firstTest) words.push("pytest");
  const namesTestNeeds =
    extras.length + groups.length + managersTestNeeds(pyproject).length > 0 ||
    requirements.some((path) => /dev|test/.test(path));
  const taskRunner = namesTestNeeds ? null : await taskRunnerOf(project, pyproject);
  const tests = taskRunner ?? (firstTest && pytestCommand(firstTest));
  const upgrade = groups.length > 0 ? ["pip install 'pip>=25.1'"] : [];
  return { setup: words.length > 0 ? [...upgrade, `pip install ${words.join(" ")}`] : [], ci: tests ? [tests] : [] };
}

export const python: Ecosystem = {
  manifests: [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "requirements-dev.txt",
    "tox.ini",
    "noxfile.py",
  ],
  inputs: [
    ...["*requirements*.txt", "**/requirements/*.txt", "constraints*.txt", "Pipfile", ".python-version"],
    ...["uv.toml", "poetry.toml", "pdm.toml", "hatch.toml", "tox.toml", ".pre-commit-config.yaml"],
  ],
  dependenciesIn: pythonDependencies,
  dependencies: [".venv", "venv", "*.egg-info", ".tox", ".pdm-python", ".pdm-build", "__pycache__", ".mypy_cache"],
  neverCommitted: [
    ...[".venv", "*.egg-info", "__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
    ...[".tox", ".nox", ".hypothesis", ".coverage"],
  ],
  downloads: [".cache/pip", ".cache/uv", ".cache/pypoetry", ".cache/pdm", ".cache/pre-commit"],
  env: { PIP_DISABLE_PIP_VERSION_CHECK: "1", POETRY_VIRTUALENVS_IN_PROJECT: "true", MYPY_CACHE_DIR: ".mypy_cache" },
  offlineEnv: { UV_OFFLINE: "1", PIP_RETRIES: "0" },
  registry: {
    manifests: ["requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "requirements-dev.txt", "Pipfile"],
    name: /^\w[\w.-]*(\[[\w,.-]+\])?([<>=!~]=?\d[\w.*+!,<>=~-]*)?$/,
    example: "name[extra]>=1.2",
    managers: [
      { program: "pip" },
      { program: "uv", lockFiles: ["uv.lock"], add: addWith("uv add", "--dev") },
      { program: "poetry", lockFiles: ["poetry.lock"], add: addWith("poetry add", "--group dev") },
      { program: "pdm", lockFiles: ["pdm.lock"], add: addWith("pdm add", "--dev") },
    ],
  },
  unlock: [[/\bpoetry (install|sync)\b/g, "poetry lock && $&"]],
  programs: /^(python[\d.]*|py\.?test|uvx?|poetry|pdm|hatch|tox|nox|coverage)$/,
  installs:
    /^(uv sync|(poetry|pdm) (install|sync)|pipenv (install|sync))\b|\bpip3? install( \S+)* (-r|-e|--editable|--requirement|--group|\.)/,
  async steps(project) {
    const pyproject = await Pyproject.of(project);
    const manager = managerOf(project, pyproject);
    if (!manager) return pipSteps(project, pyproject);
    const firstTest = await firstTestOf(project);
    if (!firstTest) return { setup: [manager.setup], ci: [] };
    const hasPytest = /^name = "pytest"|^pytest\s*=|["']pytest\b/m.test(await project.read(manager.list));
    const tests = hasPytest ? pytestCommand(firstTest) : unittestCommand(project, firstTest);
    return { setup: [manager.setup], ci: [`${manager.run} ${tests}`] };
  },
  fallbackSteps: async (project) => pipSteps(project, await Pyproject.of(project)),
  tools: pythonTools,
  download: pythonDownload,
};
