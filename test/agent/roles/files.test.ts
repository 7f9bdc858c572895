import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { namedFilesSection } from "../../../actions/lib/agent/roles/files.js";
import { runPlanner } from "../../../actions/lib/agent/roles/planner.js";
import { tempDir } from "../../support/repository.js";
import { call, openingOf, scriptedAgent, TASK } from "../scripted-agent.js";

const FILES = { "src/a.js": "const named = 1;\n", "a.js": "const other = 2;\n", "big.txt": "x".repeat(3_000) };

test.each(["See `src/a.js`.", "It is in src/a.js.", "at ./src/a.js:3:1"])("%s shows that file alone", async (text) => {
  const { context } = await scriptedAgent("planner", [], { files: FILES });
  expect(await namedFilesSection(context, [text], 1_000)).toBe(
    "## The file src/a.js, as it is now\n```\nconst named = 1;\n```",
  );
});

test("files that are too large, binary, untracked, gone or outside the repository are left out", async () => {
  const { context, dir } = await scriptedAgent("planner", [], { files: { ...FILES, "a.bin": "a\0b" } });
  const outside = join(tempDir(), "private");
  writeFileSync(outside, "private");
  symlinkSync(outside, join(dir, "link"));
  writeFileSync(join(dir, ".env"), "private");
  context.repository.files.push("link", "gone.js");
  expect(await namedFilesSection(context, ["big.txt a.bin .env gone.js link"], 1_000)).toBe("");
});

test("the planner is shown the files that the issue names", async () => {
  const plan = call("submit_plan", { summary: "Greet", tasks: [TASK] });
  const { context, requests } = await scriptedAgent("planner", [plan], { files: FILES });
  const issue = { title: "Mend src/a.js", body: "" };
  await runPlanner(context, { issue, commands: { setup: null, ci: null }, judge: async () => null });
  expect(openingOf(requests[0])).toContain("const named = 1;");
});
