import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { locate } from "../../../actions/lib/agent/tools/workspace-path.js";
import { tempDir, writeFiles } from "../../support/repository.js";

test("any path is refused, or ends in the workspace where the system would end it", async () => {
  const root = tempDir();
  const dir = join(root, "work");
  writeFiles(root, { "work/a/a/file": "", "work/.git/file": "", "outside/file": "" });
  const links = { in: "a/a", up: "..", out: join(root, "outside"), git: ".git", loop: "loop", "a/up": ".." };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, name));
  const part = fc.constantFrom("a", "..", ".", "new", ".git", "work", "in", "up", "out", "git", "loop");

  const property = fc.asyncProperty(fc.array(part, { maxLength: 4 }), async (parts) => {
    const path = parts.join("/");
    const { absolute, code } = await locate({ dir, commandDir: "/workspace" }, path).catch((error) => error);
    if (code) return void expect(["DENIED", "INVALID_INPUT"]).toContain(code);
    expect(`${absolute}/`.startsWith(`${dir}/`)).toBe(true);
    expect(absolute).not.toContain(".git");
    if (existsSync(`${dir}/${path}`)) expect(absolute).toBe(realpathSync.native(`${dir}/${path}`));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
