import { readdirSync, readFileSync } from "node:fs";
import { git } from "../repository.js";

/** The run as each commit of the state branch has it, oldest first. */
export function stateHistory(dir, path) {
  const commits = git(dir, "rev-list", "--reverse", "harness-state", "--", path).split("\n");
  const documents = git(dir, "show", ...commits.map((commit) => `${commit}:${path}`));
  // Only a document's own opening brace stands at the start of a line.
  return documents.split(/^(?=\{)/m).map((document) => JSON.parse(document));
}

function processFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    // It has ended since the listing.
    return "";
  }
}

/** The command lines of the processes that name `folder`, or whose sandbox has a part of it mounted. */
export function processesUsing(folder) {
  const name = folder.split("/").at(-1);
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .filter((pid) => ["cmdline", "mountinfo"].some((file) => processFile(pid, file).includes(name)))
    .map((pid) => processFile(pid, "cmdline").replaceAll("\0", " "));
}
