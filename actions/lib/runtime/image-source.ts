import { dirname, join } from "node:path";
import { unescape } from "node:querystring";
import { imageOf, MAX_IMAGE_BYTES } from "../agent/image-file.js";
import type { ImageSource } from "../agent/context.js";
import { readStored } from "../agent/tools/text-file.js";
import { locate } from "../agent/tools/workspace-path.js";
import { Memo } from "../base/once.js";
import type { Config } from "../config/schema.js";
import type { Image } from "../model/chat.js";
import { externalOf } from "../run/names.js";
import { itemAt } from "../trackers/external/all.js";
import type { Host } from "./host.js";
import type { RunWriter } from "./run-writer.js";
import { requireModels } from "./settings.js";
import { openExternal } from "./trackers.js";

const ELSEWHERE = "it is not attached on this repository's code host";
const IS_URL = /^([a-z][\w+.-]*:|\/\/)/i;

/** It is read from the checkout, as the issue is, so neither needs to be committed. */
async function localImage(checkout: string, folder: string, address: string): Promise<Image | string> {
  const path = unescape(address.replace(/[?#].*/s, ""));
  for (const from of path.startsWith("/") ? ["."] : [folder, "."]) {
    const file = locate({ dir: checkout, commandDir: checkout }, join(from, path));
    const bytes = await file.then(readStored).catch(() => null);
    if (bytes) return imageOf(bytes);
  }
  return "its path names no file of a readable size in the repository";
}

/** Loads each image once, and keeps it only in this process's memory. */
export function imageSource(
  host: Pick<Host, "repo" | "machine" | "github" | "secrets">,
  config: Config,
  writer: RunWriter,
): ImageSource {
  const { repo, machine, github, secrets } = host;
  const loaded = new Memo<Image | string>();

  async function load(address: string): Promise<Image | string> {
    const limits = { maxBytes: MAX_IMAGE_BYTES, signal: writer.signal };
    const { issue_id, linked_pages } = writer.run;
    for (const name of new Set([externalOf(issue_id), ...linked_pages.map(({ url }) => itemAt(url)?.tracker)])) {
      const bytes = name && (await (await openExternal(host, config, name)).service.image(address, limits));
      if (bytes) return imageOf(bytes);
    }
    if (externalOf(issue_id) && !github) return "it is not attached to the item";
    if (github && repo.url) {
      const bytes = await github.attachment({ address, repoUrl: repo.url, ...limits });
      return bytes ? imageOf(bytes) : ELSEWHERE;
    }
    if (!machine.home || IS_URL.test(address)) return "a local issue can show only files of the repository";
    const file = writer.run.issue_file;
    return localImage(machine.home.checkout, file ? dirname(file) : config.tracker.local_dir, address);
  }

  return {
    load: (address) => loaded.get(address, () => load(address)),
    get anyoneSees() {
      return requireModels(host, config).all.some(({ role, seesImages }) => seesImages && role !== "learner");
    },
    tell: (notice) => writer.notice(secrets.redact(notice)),
  };
}
