import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { withToolchains } from "../../../actions/lib/workspace/toolchains/provide.js";
import { lacks } from "../../support/programs.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { open, TOKEN, writePrograms } from "../sandbox/fixtures.js";

const MODES = lacks("toolchains in bubblewrap", "bwrap") ? ["none"] : ["bubblewrap", "none"];

/** Has one release, Node 98.3.0. */
const MICROMAMBA = `case "$*" in *,98.\\*) ;; *) echo "nothing provides it"; exit 1 ;; esac
mkdir -p "$4/bin" && printf '#!/bin/sh\\necho v98.3.0\\n' >"$4/bin/node" && chmod +x "$4/bin/node"`;

async function provide(mode, pins, { programs = {}, env: more = {} } = {}) {
  const bin = tempDir();
  writePrograms(bin, { micromamba: MICROMAMBA, node: "echo v90.0.0", ...programs });
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}`, RUNNER_TOOL_CACHE: tempDir(), ...more };
  const dir = tempDir();
  const { sandbox: plain, workDir, homeDir } = await open({ mode, env, hidden: [dir] });
  const said = [];
  const log = { info: (text) => said.push(text), detail() {} };
  const place = { dir, env, log, signal: new AbortController().signal, timeoutMs: 60_000 };
  const { sandbox, notices } = await withToolchains(plain, pins, place);
  const run = (command, spec) => sandbox.run({ workDir, homeDir, ...spec }, command, { timeoutMs: 60_000 });
  const output = async (command, spec) => (await run(command, spec)).output.trim();
  return { output, run, notices, said, workDir };
}

const node = (version, from = ".nvmrc") => ({ tool: "node", version, from });

describe.each(MODES)("with sandbox.mode %s", (mode) => {
  test("the machine's toolchain is kept when it fits the first pin", async () => {
    const { output, notices, said } = await provide(mode, [node("90", "ci.yml"), node("98")]);
    expect([await output("node -v"), notices, said]).toEqual(["v90.0.0", [], []]);
  });

  test("the tool cache gives the newest release of the oldest line that fits, without its logins", async () => {
    const cache = tempDir();
    for (const version of ["92.1.0", "92.10.0", "94.0.0"]) {
      writePrograms(`${cache}/node/${version}/${process.arch}`, { "bin/node": `echo v${version}` });
      writeFiles(`${cache}/node/${version}/${process.arch}`, { "etc/npmrc": TOKEN });
    }
    const { output, notices, said } = await provide(mode, [node(">=91")], { env: { RUNNER_TOOL_CACHE: cache } });
    expect([await output("node -v"), notices, said]).toEqual(["v92.10.0", [], []]);
    expect((await output(`cat ${cache}/node/*/*/etc/npmrc`)).includes(TOKEN)).toBe(mode === "none");
  });

  test("an installed toolchain serves shared commands too, and is read-only in the sandbox", async () => {
    const { output, run, notices, said } = await provide(mode, [node("98")]);
    const round = new AbortController();
    onTestFinished(() => round.abort());
    expect(await output("node -v", { sharedUntil: round.signal })).toBe("v98.3.0");
    expect([notices, said]).toEqual([[], ["Installing node 98"]]);
    expect((await run('touch "$(command -v node)"')).exitCode === 0).toBe(mode === "none");
  });

  test.each([
    ["v98.1.0", "98.3.0"],
    ["96", "90.0.0"],
    ["$(echo no)", "90.0.0"],
  ])("a pin of %s that cannot be had gets %s and a notice", async (version, used) => {
    const { output, notices } = await provide(mode, [node(version)]);
    expect(await output("node -v")).toBe(`v${used}`);
    expect(notices).toEqual([
      `.nvmrc asks for node ${version}, which is not on this machine and could not be installed. Commands run with node ${used}.`,
    ]);
  });

  test("pyenv and uv are kept from reading a pin that cannot be had", async () => {
    const root = tempDir();
    writeFiles(root, { version: "3.11.7\n" });
    const options = { programs: { python3: "echo Python 3.11.7" }, env: { PYENV_ROOT: root, PYENV_VERSION: "" } };
    const { output } = await provide(mode, [{ tool: "python", version: "3.99", from: ".python-version" }], options);
    expect(await output("echo $PYENV_VERSION $UV_PYTHON")).toBe("3.11.7 3.11");
  });

  test("a workflow's Go gives way to a go.mod that needs a newer one", async () => {
    const pins = ["1.21", ">=1.23"].map((version) => ({ tool: "go", version, from: "a file" }));
    const { notices, said } = await provide(mode, pins, { programs: { go: "echo go version go1.24.0" } });
    expect([notices, said]).toEqual([[], []]);
  });

  test.skipIf(lacks("Rust's components", "rustup"))("cargo runs when a component cannot be installed", async () => {
    const server = createServer((_request, response) => response.writeHead(404).end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const env = { RUSTUP_DIST_SERVER: `http://127.0.0.1:${server.address().port}` };
    const pin = { tool: "rust", version: "", from: "rust-toolchain.toml", components: ["rustc-dev"] };
    const { output, notices, workDir } = await provide(mode, [pin], { env });
    writeFiles(workDir, { "rust-toolchain.toml": '[toolchain]\ncomponents = ["rustc-dev"]\n' });
    expect(await output("cargo --version", { network: true })).toMatch(/^cargo 1\./);
    expect(notices).toEqual([expect.stringContaining("rust-toolchain.toml asks for rust with rustc-dev")]);
  });
});
