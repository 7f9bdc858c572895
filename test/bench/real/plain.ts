/** The yardstick: Harness's own setup and CI commands in one ordinary checkout, with no sandbox and an empty home. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { parseConfig } from "../../../actions/lib/config/parse.js";
import { Git } from "../../../actions/lib/git/git.js";
import { ECOSYSTEMS } from "../../../actions/lib/workspace/ecosystems/all.js";
import { Project } from "../../../actions/lib/workspace/project.js";
import { openSandbox } from "../../../actions/lib/workspace/sandbox/open.js";
import { stepsOf, strictScript } from "../../../actions/lib/workspace/shell.js";
import { pinsInFiles } from "../../../actions/lib/workspace/toolchains/pins.js";
import { withToolchains } from "../../../actions/lib/workspace/toolchains/provide.js";
import { git, tempDir } from "../../support/repository.js";
import { commentIn } from "./repositories.js";

const PATH = 'export PATH="$PWD/.venv/bin:$HOME/.local/bin:$PATH" GITHUB_WORKSPACE="$PWD" RUNNER_TEMP="$HOME"';
const QUIET = { info() {}, detail() {} };

/** Milliseconds of setup with the pinned toolchains, of the first CI, and of two warm ones, each after another comment in `file`. */
export async function plainTimes(source, file, { setup_command: setup, ci_command: ci, origin }) {
  const [workDir, homeDir] = [tempDir(), tempDir()];
  git(workDir, "clone", "--quiet", source, ".");
  const { config } = parseConfig(Buffer.from("sandbox: { mode: none }"), "harness.yml");
  const project = await Project.at(new Git(join(workDir, ".git")), "HEAD");
  const start = performance.now();
  const { sandbox: shell } = await withToolchains(
    await openSandbox({ config, env: process.env, hidden: [], install: false }),
    [...origin.toolchains, ...(await pinsInFiles(project))],
    { dir: tempDir(), env: process.env, log: QUIET, signal: AbortSignal.timeout(600_000), timeoutMs: 600_000 },
  );
  // A comment leaves Go's test program as it was, so Go would repeat the last result and run no test.
  const env = Object.assign({ GOFLAGS: "-count=1" }, ...ECOSYSTEMS.map((ecosystem) => ecosystem.env));
  const run = (script) => shell.run({ workDir, homeDir, env }, `${PATH}\n${script}`, { timeoutMs: 600_000 });

  const tools = await Promise.all(ECOSYSTEMS.map((each) => each.tools?.(project, { setup: setup ?? "", ci }) ?? []));
  const installed = await run([...tools.flat(), `(${strictScript(setup ?? ":")}\n)`].join("\n"));
  if (installed.exitCode !== 0) throw new Error(`Setup fails in a plain checkout:\n${installed.output}`);
  const setupMs = performance.now() - start;

  // As in Harness, a step that fails does not keep the later ones from running.
  const steps = stepsOf(ci).map(({ context, command }) => `(${strictScript([...context, command].join("\n"))}\n)`);
  const runCi = async () => (await run(steps.join("\n"))).durationMs;
  const first = await runCi();
  const warm = [];
  for (const text of ["One change.", "Another change."]) {
    appendFileSync(join(workDir, file), commentIn(file, text));
    warm.push(await runCi());
  }
  return { setup: setupMs, first, warm: (warm[0] + warm[1]) / 2 };
}
