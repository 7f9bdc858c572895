import { join } from "node:path";
import { configSchema } from "../../../actions/lib/config/schema.js";
import { Git } from "../../../actions/lib/git/git.js";
import { Checkout } from "../../../actions/lib/workspace/checkout/checkout.js";
import { GitHistory } from "../../../actions/lib/workspace/checkout/history.js";
import { runRecorded } from "../../../actions/lib/workspace/results/record.js";
import { openSandbox } from "../../../actions/lib/workspace/sandbox/open.js";
import { strictScript } from "../../../actions/lib/workspace/shell.js";
import { createRepository, tempDir } from "../../support/repository.js";
import { modes } from "../fixture.js";

export const MODES = modes("test results");

/** A checkout of the files, and a function that runs a script in it and gives the results as plain objects. */
export async function project(files, { mode = MODES[0], env = {}, mounts = [] } = {}) {
  const repository = createRepository(files);
  const config = configSchema.parse({ sandbox: { mode }, ci: { env } });
  const root = tempDir();
  const sandbox = await openSandbox({ config, env: process.env, hidden: [root], install: false });
  const surroundings = { config, signal: new AbortController().signal, log: { info() {}, warn() {} } };
  const history = await GitHistory.create(
    new Git(repository.gitDir),
    repository.commit,
    join(root, "history.git"),
    surroundings,
  );
  const context = { ...surroundings, root, history, sandbox, spares: [] };
  const checkout = await Checkout.create(context, repository.commit);
  async function run(script, options = {}) {
    const settings = { timeoutMs: 110_000, reports: [], mounts, ...options };
    const result = await runRecorded(checkout, strictScript(script), settings);
    return { ...result, tests: Object.fromEntries(result.results?.tests ?? []), errors: result.results?.errors };
  }
  return { checkout, run };
}
