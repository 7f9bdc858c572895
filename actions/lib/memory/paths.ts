import { createHash } from "node:crypto";

/** One of 256 folders, so that a write rewrites small trees however many runs there are. */
const shardOf = (id: string) => createHash("sha256").update(id).digest("hex").slice(0, 2);

export const RUNS = "memory/runs";
export const PACKED = "memory/packed";
export const SNAPSHOTS = "memory/snapshots";
export const OLD_SNAPSHOTS = "memory/old-snapshots";
/** Names the issues whose records are still on their way to another backend. */
export const UNSENT = "memory/unsent";

export const folderOf = (id: string) => `${RUNS}/${shardOf(id)}/${id}`;

export const journalFolder = (id: string) => `${folderOf(id)}/journal`;
export const indexPath = (id: string) => `${folderOf(id)}/index.json`;
export const receiptsPath = (id: string) => `${folderOf(id)}/receipts.json`;
export const packPath = (id: string) => `${PACKED}/${shardOf(id)}/${id}.json`;
export const snapshotPath = (id: string) => `${SNAPSHOTS}/${shardOf(id)}/${id}.md`;
export const unsentPath = (id: string) => `${UNSENT}/${shardOf(id)}/${id}`;
