import { test, inject } from "vitest";
import { median } from "../bench/timing.js";
import { trial } from "../bench/peers/trial.js";
import { harness } from "../bench/peers/contenders.js";
import { tempDir } from "../support/repository.js";
test("x", async () => {
  const home = tempDir();
  const roots = process.env.ROOTS.split(" ");
  const o = roots.map(() => []);
  for (let i = 0; i < 9; i++)
    for (const [k, root] of roots.entries()) o[k].push(await trial(harness(root), home, { memory: i == 8 }));
  for (const [k, r] of o.entries())
    console.log("R", roots[k], median(r.map((x) => x.startMs)), median(r.map((x) => x.turnMs)), r[8].peakBytes);
});
