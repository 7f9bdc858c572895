import { build } from "esbuild";
import { expect, test } from "vitest";

test.each(["execute", "review"])(
  "the %s action finds that it has nothing to do with no heavy package",
  async (name) => {
    const options = { bundle: true, write: false, metafile: true, platform: "node", packages: "external" };
    const { inputs } = (await build({ ...options, entryPoints: [`actions/${name}/main.ts`] })).metafile;
    const loaded = new Set([`actions/${name}/main.ts`]);
    for (const file of loaded)
      for (const { path, kind } of inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path);

    expect([...loaded].filter((path) => !/^(actions\/|node:)/.test(path))).toEqual(["p-limit"]);
  },
);
