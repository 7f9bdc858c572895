import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadAgent } from "../../actions/lib/agent/definition.js";
import { configSchema } from "../../actions/lib/config/schema.js";
import { tempDir } from "../support/repository.js";
import { PACKAGE_ROOT } from "./scripted-agent.js";

const DEFAULTS = configSchema.parse({});

function withPlanner(edit) {
  const root = tempDir();
  cpSync(join(PACKAGE_ROOT, "agents"), join(root, "agents"), { recursive: true });
  const path = join(root, "agents/planner.md");
  writeFileSync(path, edit(readFileSync(path, "utf8")));
  return root;
}

test("the config's rules are added to one role's own", async () => {
  const config = configSchema.parse({ agents: { executor: { allow: ["just"], deny: ["make deploy"] } } });
  const executor = await loadAgent(PACKAGE_ROOT, config, "executor");
  const reviewer = await loadAgent(PACKAGE_ROOT, config, "reviewer");
  expect(executor.permissions.allow).toEqual(expect.arrayContaining(["make", "just"]));
  expect(executor.permissions.deny).toEqual(expect.arrayContaining(["rm", "make deploy"]));
  expect(reviewer.permissions).toEqual({ allow: ["git status|diff|log|show"], deny: [], unlisted: "sandboxed" });
});

test("experiments: false restores the strict list, for the arbiter too unless it has its own value", async () => {
  const unlisted = async (agents, role) =>
    (await loadAgent(PACKAGE_ROOT, configSchema.parse({ agents }), role)).permissions.unlisted;
  const reviewer = { experiments: false };
  expect(await unlisted({ reviewer }, "reviewer")).toBe("deny");
  expect(await unlisted({ reviewer }, "arbiter")).toBe("deny");
  expect(await unlisted({ reviewer, arbiter: { experiments: true } }, "arbiter")).toBe("sandboxed");
  expect(await unlisted({ reviewer }, "planner")).toBe("sandboxed");
});

test("a prompt saved with a BOM and CRLF loads the same", async () => {
  const root = withPlanner((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(await loadAgent(root, DEFAULTS, "planner")).toEqual(await loadAgent(PACKAGE_ROOT, DEFAULTS, "planner"));
});

test("a mistake in the front matter names the file and the key", async () => {
  const root = withPlanner((text) => text.replace("unlisted: sandboxed", "unlisted: maybe"));
  await expect(loadAgent(root, DEFAULTS, "planner")).rejects.toThrow(/planner\.md.*permissions\.unlisted/s);
});

test("small_model adds hints to a built-in prompt, also for a role that runs on that model", async () => {
  const config = configSchema.parse({ agents: { planner: { small_model: true } } });
  const planner = await loadAgent(PACKAGE_ROOT, config, "planner");
  expect(planner.prompt).toMatch(/The shape of a small plan.*\n\nFenced text[^\n]*$/s);
  expect((await loadAgent(PACKAGE_ROOT, DEFAULTS, "planner")).prompt).not.toContain("The shape of a small plan");
  expect((await loadAgent(PACKAGE_ROOT, config, "analyst")).smallModel).toBe(true);
  expect((await loadAgent(PACKAGE_ROOT, config, "executor")).smallModel).toBe(false);

  const own = await loadAgent(PACKAGE_ROOT, config, "planner", { path: "p.md", frontMatter: null, text: "Plan." });
  expect(own).toMatchObject({ smallModel: true, prompt: expect.stringMatching(/^Plan\.\n\nFenced text[^\n]*$/) });
});

test.each(["analyst", "planner", "executor", "reviewer"])("a small %s is told not to batch its calls", async (role) => {
  const config = configSchema.parse({ agents: { [role]: { small_model: true } } });
  expect((await loadAgent(PACKAGE_ROOT, config, role)).prompt).toContain("Make one call in each reply");
});
