import { describe, expect, test } from "vitest";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { Git } from "../../../actions/lib/git/git.js";
import { pythonDownload } from "../../../actions/lib/workspace/ecosystems/python-tools.js";
import { Project } from "../../../actions/lib/workspace/project.js";
import { recipeMaker } from "../../../actions/lib/workspace/setup/recipe.js";
import { lacks, lacksRegistry } from "../../support/programs.js";
import { commitFiles, createRepository } from "../../support/repository.js";
import { openWorkspaces } from "../fixture.js";

const SUITE = "checks that download as they run";
const OPTIONS = { timeoutMs: 200_000, retries: 0 };

/** The command's output on a commit that changes the source, in the sandbox and with no network. */
async function offline(files, change, command) {
  const repository = createRepository(files);
  const commit = commitFiles(repository.dir, change);
  const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap", ci: { command } });
  const [result] = (await workspaces.check(commit, [command], OPTIONS)).results;
  expect(result.passed, result.output).toBe(true);
  return result.output;
}

describe.skipIf(lacks(SUITE, "bwrap"))("with no network", { timeout: 300_000 }, () => {
  const lacksPyPi = lacks(SUITE, "python3") || lacksRegistry(SUITE, "python3 -m pip index versions six --retries 0");

  test.skipIf(lacksPyPi)(
    "uv run has its group and the new source, and no linter would walk a venv of ours",
    async () => {
      const pyproject = '[project]\nname = "app"\nversion = "1"\n[dependency-groups]\nextra = ["six"]\n';
      const script = "import app, six; print(app.WORD)";
      const command = `uv run --group extra python -c '${script}' && test -L .venv`;
      const files = { "pyproject.toml": pyproject, "app.py": 'WORD = "old"' };
      expect(await offline(files, { "app.py": 'WORD = "new"' }, command)).toContain("new");
    },
  );

  test.skipIf(lacksPyPi)("mypy starts with the base's cache, and sees an edit of the same size", async () => {
    const repository = createRepository({ "requirements.txt": "mypy\n", "app.py": "count: int = 100\n" });
    const commit = commitFiles(repository.dir, { "app.py": 'count: int = "a"\n' });
    const { workspaces } = await openWorkspaces(repository, { mode: "bubblewrap", ci: { command: "mypy app.py" } });
    const { results } = await workspaces.check(commit, ["test -d .mypy_cache && mypy app.py"], OPTIONS);
    expect(results[0].output).toContain("Incompatible types");
  });

  test.skipIf(lacks(SUITE, "mvn", "javac"))("Maven has its plugins and the tests' provider", async () => {
    const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
      <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
    </project>`;
    const suite = (...names) => ({
      "src/test/java/ATest.java": `public class ATest { ${names.map((name) => `@org.junit.Test public void ${name}() {}`).join(" ")} }`,
    });
    expect(
      await offline(
        { "pom.xml": pom, ...suite("a") },
        suite("a", "b"),
        "mvn -B -q test && cat target/surefire-reports/*.txt",
      ),
    ).toContain("Tests run: 2");
  });
});

test.each([
  ["uv run --locked --group test pytest -q", "uv run --locked --group test true"],
  ["uvx --with tox-uv tox -e py -- -x", "uvx --with tox-uv tox -e py --notest"],
  ["python -Im nox -s tests", "python -Im nox -s tests --install-only"],
  ["hatch run lint:all", "hatch run lint:true"],
  ["pipx run ruff check .", "pipx run ruff --version"],
  ["python -m pytest", null],
])("setup downloads for %s without running it", (command, download) => {
  expect(pythonDownload(command.split(" "))).toBe(download);
});

test("Maven calls that differ only in what they print share one download", async () => {
  const { gitDir, commit } = createRepository({ "pom.xml": "<project/>" });
  const project = await Project.at(new Git(gitDir), commit);
  const config = configSchema.parse({ ci: { command: "mvn -ntp test\nmvn -B -Pslow test" } });
  const { script } = await (await recipeMaker(project, config, null))(project);
  expect(script.match(/^mvn .*?(?= '-Dtest)/gm)).toEqual(["mvn test", "mvn -Pslow test"]);
});

test.each(["pom.xml", "core/build.gradle.kts", "gradle/libs.versions.toml", "bun.lockb", "pdm.lock", "tox.ini"])(
  "%s keys the dependency cache, and source does not",
  async (manifest) => {
    const { dir, gitDir, commit } = createRepository({ [manifest]: "" });
    const at = (id) => Project.at(new Git(gitDir), id);
    const recipeFor = await recipeMaker(await at(commit), configSchema.parse({ setup: { command: "true" } }), null);
    const keyAfter = async (files) => (await recipeFor(await at(commitFiles(dir, files)))).key;
    const key = await keyAfter({});
    expect(await keyAfter({ "Main.java": "" })).toBe(key);
    expect(await keyAfter({ [manifest]: "# changed" })).not.toBe(key);
  },
);
