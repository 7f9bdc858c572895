import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { Failure } from "../../../base/failure.js";
import type { Config } from "../../../config/schema.js";
import { externalOf } from "../../../run/names.js";
import type { Machine } from "../../../runtime/host.js";
import { openExternal, openWiki, type TrackerHost } from "../../../runtime/trackers.js";
import type { Backend } from "./backend.js";
import { folderBackend } from "./folder.js";
import { issueCommentsBackend } from "./issue-comments.js";
import type { ItemRun } from "./item.js";
import { wikiBackend } from "./wiki-pages.js";

export type BackendName = Config["memory"]["journal"];

export const BACKEND_TITLES: Record<BackendName, string> = {
  state: "the state",
  comments: "the comments",
  folder: "the folder",
  tapd: "TAPD",
  iwiki: "iWiki",
};

function folderOn({ home, env }: Machine, { memory: { folder } }: Config): string | null {
  if (home && folder?.startsWith("~/")) return join(homedir(), folder.slice(1));
  if (home) return folder === undefined ? join(home.own, "journal") : resolve(home.checkout, folder);
  return folder !== undefined && isAbsolute(folder) && env.RUNNER_ENVIRONMENT !== "github-hosted" ? folder : null;
}

/** Why this backend can never hold this issue's memory, or null if it can. */
export function whyUnfit(host: TrackerHost, config: Config, name: BackendName, id: string): string | null {
  if (name === "folder" && folderOn(host.machine, config) === null)
    return "On a runner, a folder lasts only if the runner is self-hosted and memory.folder is an absolute path.";
  if (name === "tapd" && externalOf(id) !== "tapd") return "Only a story or a bug in TAPD can keep its memory there.";
  if (name === "comments" && externalOf(id) === null && !host.tracker.discussion({ issue_id: id, issue_url: null }))
    return "A local issue has no comments.";
  return null;
}

/** Throws a `config` Failure when the backend is unfit or not set up, or its token is not set. */
export async function openBackend(
  host: TrackerHost,
  config: Config,
  name: Exclude<BackendName, "state">,
  run: ItemRun,
): Promise<Backend> {
  const id = run.issue_id;
  const unfit = whyUnfit(host, config, name, id);
  if (unfit !== null) throw new Failure("config", unfit);
  if (name === "folder") return folderBackend(folderOn(host.machine, config)!, id);
  if (name === "iwiki") {
    const { wiki_parent: parent, wiki_space_id: spaceId } = config.memory;
    if (parent === undefined)
      throw new Failure("config", "Set memory.wiki_parent to the address of a page or a space in iWiki.");
    return wikiBackend(await openWiki(host, config), { parent, spaceId }, id);
  }
  const external = externalOf(id);
  if (external === null) return issueCommentsBackend(host.tracker, host.tracker.discussion(run)!);
  const { itemCommentsBackend, tapdBackend } = await import("./item.js");
  const { service } = await openExternal(host, config, external);
  return (name === "tapd" ? tapdBackend : itemCommentsBackend)(service, run);
}
