import { expect, test } from "vitest";
import { Project } from "../../../actions/lib/workspace/project.js";
import { pinsInFiles, versionIn } from "../../../actions/lib/workspace/toolchains/pins.js";
import { fits, isOnMachine } from "../../../actions/lib/workspace/toolchains/versions.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { writePrograms } from "../sandbox/fixtures.js";

function projectOf(files) {
  const dir = tempDir();
  writeFiles(dir, files);
  return Project.onDisk(dir, Object.keys(files));
}

test.each([
  [
    { ".nvmrc": "\uFEFF# ours\r\nv22.11.0 # LTS\r\n", "package.json": '{"engines":{"node":">=20"}}' },
    "node v22.11.0, node >=20",
  ],
  [{ ".tool-versions": "nodejs 22.1.0\r\ngolang 1.24.1 # new\r\n# python 2.7\r\n" }, "node 22.1.0, go 1.24.1"],
  [{ "package.json": '{"packageManager":"bun@1.2.3+sha512.0"}', "bun.lock": "" }, "bun 1.2.3, bun "],
  [{ "pyproject.toml": '[project]\nrequires-python = ">=3.12"' }, "python >=3.12"],
  [{ "go.mod": "module a\n\ngo 1.23\n\ntoolchain go1.24.2\n" }, "go >=1.24.2"],
  [{ "rust-toolchain": "nightly\n" }, "rust nightly"],
  [{ "pom.xml": "<maven.compiler.release>21</maven.compiler.release>" }, "java >=21, maven "],
  [{ "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=a\\://b/gradle-8.5-bin.zip" }, "gradle 8.5"],
  [{ "web/.nvmrc": "22", "docs/.python-version": "3.8" }, "node 22"],
  [{ ".nvmrc": "20", "web/.nvmrc": "22" }, "node 20"],
  [{ "package.json": "{", "pyproject.toml": "[", ".nvmrc": "\n" }, ""],
])("%j pins %s", async (files, expected) => {
  const pins = await pinsInFiles(projectOf(files));
  expect(pins.map(({ tool, version }) => `${tool} ${version}`).join(", ")).toBe(expected);
});

test("a Rust toolchain file may name only components and targets", async () => {
  const project = projectOf({
    "rust-toolchain.toml": '[toolchain]\ncomponents = ["miri"]\ntargets = ["wasm32-wasip1"]',
  });
  expect(await pinsInFiles(project)).toEqual([
    { tool: "rust", version: "", from: "rust-toolchain.toml", components: ["miri", "rust-std-wasm32-wasip1"] },
  ]);
});

test("a workflow may name a version file of its own", async () => {
  const project = projectOf({ "ci/node.txt": "22\n" });
  expect(await versionIn(project, "node", "./ci/node.txt")).toBe("22");
  expect(await versionIn(project, "node", ".nvmrc")).toBeNull();
});

const NIGHTLY = "rustc 1.97.0-nightly\n/r/toolchains/nightly-x86_64-unknown-linux-gnu\nclippy-preview-x86_64\n";

test.each([
  ["node", "20.x", "v20.1.0", "v22.0.0"],
  ["node", "lts/jod", "v22.3.0", "v20.1.0"],
  ["node", "lts/*", "v98.0.0", "v18.0.0"],
  ["python", "3.1", "Python 3.1.4", "Python 3.10.0"],
  ["python", ">=3.9, !=3.9.1, <3.13", "Python 3.12.1", "Python 3.13.0"],
  ["python", "~=3.10", "Python 3.12.1", "Python 3.9.0"],
  ["python", "==3.12.*", "Python 3.12.1", "Python 3.13.0"],
  ["go", ">=1.24", "go version go1.26.8 linux/amd64", "go version go1.9 linux/amd64"],
  ["java", "1.8", "javac 1.8.0_392", "javac 17.0.15"],
  ["java", "temurin-21.0.2+13", "javac 21", "javac 17.0.15"],
  ["rust", "nightly", NIGHTLY, "rustc 1.95.0\n/r/toolchains/stable-x86_64-unknown-linux-gnu"],
  ["rust", "stable", "rustc 1.95.0\n/usr", NIGHTLY],
  ["maven", "", "\x1b[1mApache Maven 3.8.7", ""],
])("%s %s is met by %j and not by %j", (tool, version, good, bad) => {
  expect([good, bad].map((answer) => fits({ tool, version }, answer))).toEqual([true, false]);
});

test("the machine's default is what its PATH finds", async () => {
  const dir = tempDir();
  writePrograms(dir, { node: "echo v18.2.0" });
  const has = (tool, version) => isOnMachine({ tool, version }, { PATH: dir });
  expect(await Promise.all([has("node", "18"), has("node", "20"), has("bun", "")])).toEqual([true, false, false]);
});
