import { build } from "esbuild";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { noticesFor } from "../../scripts/notices.js";
import { tempDir, writeFiles } from "../support/repository.js";
import { ROOT, shipped } from "../support/shipped.js";

describe("the third-party notices", () => {
  it("in dist/ name every package that a second bundler finds in the source", async () => {
    const options = { bundle: true, platform: "node", format: "esm", write: false, metafile: true };
    const { metafile } = await build({ ...options, absWorkingDir: ROOT, entryPoints: ["actions/entries.ts"] });
    const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
    const folders = new Set(bundled.flatMap((file) => /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
    const packages = [...folders].map((folder) => JSON.parse(shipped(`${folder}/package.json`)));
    const notices = shipped("dist/licenses.txt");

    expect(packages.map(({ name }) => name)).toEqual(expect.arrayContaining(["zod", "sql.js", "@actions/core"]));
    expect(
      packages.map(({ name, version }) => `${name}@${version}`).filter((id) => !notices.includes(`\n${id} (`)),
    ).toEqual([]);
    expect(notices).toContain("SQLite, which is in the public domain");
  });

  it("have each version's own texts, and refuse a package with no licence", () => {
    const dir = tempDir();
    const manifest = (name, version, license) => JSON.stringify({ name, version, license });
    writeFiles(join(dir, "node_modules"), {
      "@lamp/bulb/package.json": manifest("@lamp/bulb", "2.0.0", "Apache-2.0"),
      "@lamp/bulb/LICENSE.txt": "Second terms",
      "@lamp/bulb/NOTICE": "With thanks",
      "shade/node_modules/@lamp/bulb/package.json": manifest("@lamp/bulb", "1.0.0", "MIT"),
      "shade/node_modules/@lamp/bulb/licence": "First terms",
      "shade/package.json": manifest("shade", "1.0.0"),
    });
    const inside = (...folders) => folders.map((folder) => join(dir, "node_modules", folder, "lib/index.js"));

    expect(noticesFor([join(dir, "own.js"), ...inside("@lamp/bulb", "shade/node_modules/@lamp/bulb")])).toMatch(
      /bulb@1\.0\.0 \(MIT\)\s+First terms[^]+bulb@2\.0\.0 \(Apache-2\.0\)\s+Second terms\s+With thanks/,
    );
    expect(() => noticesFor(inside("shade"))).toThrow("shade 1.0.0 states no licence");
  });
});
