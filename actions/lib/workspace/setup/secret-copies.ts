import { execFile } from "node:child_process";
import { readdir, readlink } from "node:fs/promises";
import { join, relative } from "node:path";
import { unescape } from "node:querystring";
import { promisify } from "node:util";
import { exec } from "../../base/exec.js";
import { encodingsOf, SHORTEST_SECRET } from "../../base/secrets.js";
import type { Checkout } from "../checkout/checkout.js";
import { remove } from "../folders.js";

const NO_MATCH = 1;

function formsOf(secret: string): string[] {
  // For a private key, search for its last full line, since the first lines are the same in every key.
  const lines = secret.split(/\r?\n/).sort((a, b) => a.length - b.length);
  const line = lines.at(-1) ?? "";
  const password = URL.canParse(line) ? unescape(new URL(line).password) : "";
  return [line, password].filter((value) => value.length >= SHORTEST_SECRET).flatMap(encodingsOf);
}

async function filesHolding(forms: string[], folders: string[]): Promise<string[]> {
  const options = { env: { PATH: process.env.PATH, LC_ALL: "C" }, maxBuffer: Infinity };
  const search = promisify(execFile)(
    "grep",
    ["-rlF", "--null", "--devices=skip", "-f", "-", "--", ...folders],
    options,
  );
  // The secrets go through standard input, since arguments show in process lists.
  search.child.stdin?.end(forms.join("\n"));
  try {
    return (await search).stdout.split("\0").slice(0, -1);
  } catch (error) {
    if (search.child.exitCode === NO_MATCH) return [];
    throw error;
  }
}

async function namesHolding(forms: string[], folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const text = entry.isSymbolicLink() ? `${entry.name}\0${await readlink(path)}` : entry.name;
    if (forms.some((form) => text.includes(form))) found.push(path);
    else if (entry.isDirectory()) found.push(...(await namesHolding(forms, path)));
  }
  return found;
}

/**
 * Removes every file that holds one of the secrets from a checkout and its home, and lists them. Removing a tracked
 * file does no harm, since every other checkout starts with its own copy.
 */
export async function removeSecretCopies(checkout: Checkout, secrets: string[]): Promise<string[]> {
  const forms = secrets.flatMap(formsOf);
  if (forms.length === 0) return [];
  const folders = [checkout.workDir, checkout.homeDir];
  await exec("chmod", ["-R", "u+rwX", ...folders]);
  const paths = new Set(await filesHolding(forms, folders));
  for (const folder of folders) for (const path of await namesHolding(forms, folder)) paths.add(path);
  for (const path of paths) await remove(path);
  return [...paths].map((path) => relative(checkout.dir, path));
}
