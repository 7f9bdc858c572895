import { posix } from "node:path";
import { GitError } from "../../git/git.js";
import { isJunk } from "../path-kinds.js";
import type { LeftOut } from "../workbench.js";
import type { Checkout, Site } from "./checkout.js";

type Cause = Omit<LeftOut, "path">;

const NONE_IGNORED = 1;
const FIELDS_PER_MATCH = 4;
const MOVE = "Make the change somewhere else.";

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
const stepsTo = (path: string) => path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));

/** Asks the git that makes the snapshots, which reads the folder's `.gitignore` files and nothing in its `.git`. */
async function ignoredAmong({ history, signal }: Site, workDir: string, paths: string[]): Promise<Map<string, Cause>> {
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
export async function leftOut(site: Site, checkout: Checkout, paths: string[]): Promise<LeftOut[]> {
  const types = new Map(
    (await site.history.repository.git.listTree(checkout.commit)).map(({ path, type }) => [path, type]),
  );
  const untracked = paths.filter((path) => !types.has(path));
  if (untracked.length === 0) return [];
  const ignored = await ignoredAmong(site, checkout.workDir, [...new Set(untracked.flatMap(stepsTo))]);

  function causeOf(steps: string[]): Cause | undefined {
    const submodule = steps.find((step) => types.get(step) === "commit");
    if (submodule) return { reason: `it is inside the submodule ${submodule}`, advice: MOVE };
    const byproduct = steps.find((step) => checkout.isByproduct(step));
    if (!byproduct) return steps.map((step) => ignored.get(step)).find(Boolean);
    const reason = isJunk(byproduct)
      ? `Harness never commits ${posix.basename(byproduct)}`
      : `${byproduct} is output of setup or of a build`;
    return { reason, advice: MOVE };
  }

  return untracked.flatMap((path) => {
    const cause = causeOf(stepsTo(path));
    return cause ? [{ path, ...cause }] : [];
  });
}
