import { failed, orPassed, warning, type Verdict } from "../../run/finding.js";
import type { Host } from "../../runtime/host.js";

const LEAST = "2.32";
const LEAST_TO_MERGE = "2.38";

export function versionFaults(version: string): (Verdict | false)[] {
  const isBefore = (other: string) => version.localeCompare(other, "en", { numeric: true }) < 0;
  const upgrade = `Install git ${LEAST_TO_MERGE} or later.`;
  if (isBefore(LEAST)) return [failed(`git is ${version}, and Harness needs ${LEAST}.`, upgrade)];
  return [isBefore(LEAST_TO_MERGE) && warning(`git ${version} cannot merge parallel tasks or a moved base.`, upgrade)];
}

/** `where` says whose branch it is. */
export async function checkGit(host: Host, commit: string, where: string): Promise<Verdict[]> {
  const version = /\d+(\.\d+)+/.exec(await host.git.text(["version"]))?.[0] ?? "0";
  const inTheWay = (await host.branches.peek("harness")) !== null;
  return orPassed(
    [
      ...versionFaults(version),
      inTheWay && failed("A branch named `harness` is in the way of `harness/GH-1` and the like.", "Rename it."),
    ],
    `git ${version}. ${await host.defaultBranch()} is at ${commit.slice(0, 7)} ${where}.`,
  );
}
