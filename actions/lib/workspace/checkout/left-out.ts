import { posix } from "node:path";
import { GitError } from "../../git/git.js";
import { isNeverCommitted } from "../path-kinds.js";
import type { LeftOut } from "../workbench.js";
import type { Checkout, CheckoutContext } from "./checkout.js";

type Cause = Omit<LeftOut, "path">;

const NONE_IGNORED = 1;
const FIELDS_PER_MATCH = 4;
const MOVE = "Make the change somewhere else.";

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
const prefixesOf = (path: string) => path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));

/** Asks the git that makes the snapshots, which reads the folder's `.gitignore` files and nothing in its `.git`. */
async function ignoredAmong(
  { history, signal }: CheckoutContext,
  workDir: string,
  paths: string[],
): Promise<Map<string, Cause>> {
  const args = ["check-ignore", "-z", "--verbose", "--no-index", "--stdin"];
  // Without `./`, git would read a leading colon as pathspec magic.
  const input = paths.map((path) => `./${path}\0`).join("");
  const result = await history.repository.plainGit.attempt(args, {
    cwd: workDir,
    env: { GIT_WORK_TREE: workDir },
    input,
    signal,
  });
  if (result.code !== 0 && result.code !== NONE_IGNORED) throw new GitError(args, result);

  const fields = result.stdout.toString().split("\0");
  const causes = new Map<string, Cause>();
  while (fields.length > FIELDS_PER_MATCH) {
    const [source = "", line, rule = "", path = ""] = fields.splice(0, FIELDS_PER_MATCH);
    if (rule.startsWith("!")) continue;
    const exception = `!/${posix.relative(posix.dirname(source), path).replace(/[\\*?[]/g, "\\$&")}`;
    causes.set(posix.normalize(path), {
      reason: `the rule \`${rule}\` in ${source}, line ${line}, ignores it`,
      advice: `Move it, or if it belongs there, add the line \`${exception}\` at the end of ${source}.`,
    });
  }
  return causes;
}

/** Which of these existing paths no snapshot will hold, and why. None of them may lead through a link. */
export async function leftOut(context: CheckoutContext, checkout: Checkout, paths: string[]): Promise<LeftOut[]> {
  const entries = await context.history.repository.git.listTree(checkout.commit);
  const types = new Map(entries.map(({ path, type }) => [path, type]));
  const untracked = paths.filter((path) => !types.has(path));
  if (untracked.length === 0) return [];
  const ignored = await ignoredAmong(context, checkout.workDir, [...new Set(untracked.flatMap(prefixesOf))]);

  function causeOf(prefixes: string[]): Cause | undefined {
    const submodule = prefixes.find((prefix) => types.get(prefix) === "commit");
    if (submodule) return { reason: `it is inside the submodule ${submodule}`, advice: MOVE };
    const byproduct = prefixes.find((prefix) => checkout.isByproduct(prefix));
    if (!byproduct) return prefixes.map((prefix) => ignored.get(prefix)).find(Boolean);
    const reason = isNeverCommitted(byproduct)
      ? `Harness never commits ${posix.basename(byproduct)}`
      : `${byproduct} is output of setup or of a build`;
    return { reason, advice: MOVE };
  }

  return untracked.flatMap((path) => {
    const cause = causeOf(prefixesOf(path));
    return cause ? [{ path, ...cause }] : [];
  });
}
