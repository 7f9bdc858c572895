import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { npm } from "../../shipped/package-copy.js";

const ROOT = join(import.meta.dirname, "../../..");

test("the package holds every file of the shipped tasks", async () => {
  const onDisk = readdirSync(join(ROOT, "evals"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)));

  const [{ files }] = JSON.parse(await npm(ROOT, "pack", "--dry-run", "--json"));

  const packed = files.map(({ path }) => path).filter((path) => path.startsWith("evals/"));
  expect(packed.sort()).toEqual(onDisk.sort());
});
