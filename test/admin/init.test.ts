import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { init, parseSource, PLACEHOLDER, remainingSteps, starterConfig } from "../../actions/lib/admin/init/init.js";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { Git } from "../../actions/lib/git/git.js";
import { createRepository, writeFiles } from "../support/repository.js";
import { ROOT, shipped } from "../support/shipped.js";

const WORKFLOW = ".github/workflows/harness.yml";
const CONFIG = ".github/harness.yml";

const initIn = ({ dir, gitDir }, options) =>
  init({ packageRoot: ROOT, checkout: { dir, git: new Git(gitDir) }, source: PLACEHOLDER, oneJob: false, ...options });
const load = (text) => parseConfig(Buffer.from(text), CONFIG).config;

it.each([
  ["acme", "acme/harness", "v1"],
  ["acme@release/2.x", "acme/harness", "release/2.x"],
  ["https://github.com/acme/bot.js.git", "acme/bot.js", "v1"],
])("--from %s names %s at %s", (written, repo, ref) => {
  expect(parseSource(written)).toEqual({ repo, ref });
});

it.each(["", "a/b/c", "acme@", "acme@v1\nrun: x", "${{ x }}", "../x"])("--from %j is refused", (written) => {
  expect(() => parseSource(written)).toThrow("Give where Harness lives");
});

it("a command comes back from the config as it was, and one that was not found stays to be inferred", () => {
  const ci = "(cd './a: #b' && npm test)";
  const config = load(starterConfig({ setup: null, ci }, PLACEHOLDER));
  expect([config.setup.command, config.ci.command]).toEqual([undefined, ci]);
});

it("the one-job variant names the given copy, and the commands are those of what is committed", async () => {
  const repository = createRepository({ "package.json": '{ "scripts": { "test": "node --test" } }' });
  writeFiles(repository.dir, { "package-lock.json": "{}" });
  await initIn(repository, { oneJob: true, source: parseSource("acme/bot@v2") });
  const read = (path) => readFileSync(join(repository.dir, path), "utf8");

  const example = shipped("examples/harness-one-job.yml");
  expect(read(WORKFLOW)).toBe(example.replaceAll("OWNER/harness", "acme/bot").replaceAll("@v1", "@v2"));
  expect(read(CONFIG)).toMatch(/^# yaml-language-server: \$schema=\S+\/acme\/bot\/v2\/schemas\/config\.json\n/);
  expect(load(read(CONFIG))).toMatchObject({
    setup: { command: "npm install --no-package-lock" },
    ci: { command: "npm test" },
  });
});

it("a caller or a config under another name gets no second one beside it", async () => {
  const files = { ".github/workflows/bot.yaml": shipped("examples/harness.yml"), ".github/harness.yaml": "ci:" };
  const repository = createRepository(files);
  const steps = JSON.stringify(remainingSteps(await initIn(repository), PLACEHOLDER));

  expect([WORKFLOW, CONFIG].filter((path) => existsSync(join(repository.dir, path)))).toEqual([]);
  expect(steps).toMatch(/Rename \.github\/harness\.yaml.*gh workflow run bot\.yaml/);
});

it("another workflow of the same name is kept and pointed out, and a link is not written through", async () => {
  const repository = createRepository({ [WORKFLOW]: "name: Test harness\n" });
  symlinkSync("../elsewhere", join(repository.dir, CONFIG));
  const [first] = remainingSteps(await initIn(repository), PLACEHOLDER);

  expect(first.text).toContain(`${WORKFLOW} does not call Harness`);
  expect(readFileSync(join(repository.dir, WORKFLOW), "utf8")).toBe("name: Test harness\n");
  expect(existsSync(join(repository.dir, "elsewhere"))).toBe(false);
});
