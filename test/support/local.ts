import { join } from "node:path";
import { inject } from "vitest";
import { cleanEnv, runProcess } from "./process.js";
import { createRepository, git, tempDir } from "./repository.js";
import { configFor, GREETER, ISSUE, scriptedModel } from "./script.js";

/** The built CLI, as a real process. */
export function harness(args, { cwd, env = {} }) {
  const cli = join(inject("packageRoot"), "dist/cli/index.js");
  return runProcess(process.execPath, [cli, ...args], { cwd, env: cleanEnv(env) });
}

export const stateOf = (dir, path) => JSON.parse(git(dir, "show", `harness-state:${path}`));

/** A repository with the local issue `issues/greet.md`, and a scripted model that its config points at. */
export async function localProject({ script = {}, config = {}, files = {}, env = {}, branch = "main" } = {}) {
  const model = await scriptedModel(script);
  const { dir, commit } = createRepository(
    {
      ...GREETER,
      "issues/greet.md": `# ${ISSUE.title}\n\n${ISSUE.body}\n`,
      ".github/harness.yml": configFor(model, config),
      ...files,
    },
    { branch },
  );
  const temp = tempDir();
  const cli = (...args) => harness(args, { cwd: dir, env: { TMPDIR: temp, ...env } });
  return {
    dir,
    base: commit,
    temp,
    model,
    cli,
    /** `harness run` on the issue; `run` is its state afterwards. */
    async run(...args) {
      const result = await cli("run", "issues/greet.md", ...args);
      if (!git(dir, "branch", "--list", "harness-state")) throw new Error(`No state was written:\n${result.output}`);
      return { ...result, run: stateOf(dir, "runs/local-greet.json") };
    },
    branches: () => git(dir, "for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n"),
    published: (path) => git(dir, "show", `harness/local-greet:${path}`),
    body: () => git(dir, "show", "harness-state:reports/local-greet.md"),
  };
}
