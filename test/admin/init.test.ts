import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { workflowsIn } from "../../actions/lib/admin/doctor/callers.js";
import { checkTokensPassed } from "../../actions/lib/admin/doctor/trackers.js";
import { checkWorkflow } from "../../actions/lib/admin/doctor/workflow.js";
import { init, remainingSteps, starterConfig } from "../../actions/lib/admin/init/init.js";
import { parseSource, PLACEHOLDER, withSource } from "../../actions/lib/admin/init/source.js";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { Git } from "../../actions/lib/git/git.js";
import { createRepository, writeFiles } from "../support/repository.js";
import { definitions, ROOT, shipped } from "../support/shipped.js";
import { parserErrors } from "../workflows/checks.js";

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

const HOURLY = ".github/workflows/harness-hourly.yml";
const DAILY = ".github/workflows/harness-daily.yml";
const BOT = ".github/workflows/bot.yaml";
const oneFile = (name = "harness.yml") => shipped(`test/fixtures/one-file-callers/${name}`);
const readIn = ({ dir }, path) => readFileSync(join(dir, path), "utf8");

it("a caller with no sweep gets both, from its own copy of Harness and under its own name", async () => {
  const repository = createRepository({
    [BOT]: withSource(shipped("examples/harness.yml"), parseSource("acme/bot@v2")),
  });
  await initIn(repository);

  for (const path of [HOURLY, DAILY])
    expect(parse(readIn(repository, path)).jobs.sweep.steps[0]).toMatchObject({
      uses: "acme/bot/actions/sweep@v2",
      with: { workflow: "bot.yaml" },
    });
});

describe("a caller that holds the schedules", () => {
  it("is left alone, and the upgrade is offered", async () => {
    const repository = createRepository({ [WORKFLOW]: oneFile() });
    const done = await initIn(repository);

    expect([done.sweeps, readIn(repository, WORKFLOW)]).toEqual([[], oneFile()]);
    expect(remainingSteps(done).flatMap(({ commands }) => commands)).toContain("harness init --upgrade");
  });

  it.each(["harness.yml", "harness-one-job.yml", "harness-composed.yml"])("is split: %s", async (name) => {
    const saved = (text) => `\uFEFF${text.replace(/^# Add harness-.*\n/m, "").replaceAll("\n", "\r\n")}`;
    const repository = createRepository({ [BOT]: saved(oneFile(name)) });
    await initIn(repository, { upgrade: true });
    const files = await workflowsIn(repository.dir);

    // The examples have since learnt of trackers, which is no part of the upgrade.
    const example = shipped(`examples/${name}`)
      .replace(" or URL", "")
      .replace(/^.*HARNESS_SECRETS.*\n/m, "");
    expect(files.get(BOT)).toBe(saved(example));
    expect(checkWorkflow(files, undefined, ["harness-ready"])).toMatchObject([{ status: "passed" }]);
    expect((await initIn(repository, { upgrade: true })).sweeps.map(({ written }) => written)).toEqual([false, false]);
  });

  it("keeps the runner and the secrets of its jobs, and learns only when that is due", async () => {
    const own = oneFile().replace("sweep.yml@v1", "$&\n    with: { runs-on: mine }\n    secrets: inherit");
    const repository = createRepository({ [WORKFLOW]: own });
    await initIn(repository, { upgrade: true });
    const { sweep, learn } = parse(own).jobs;
    const moved = { uses: sweep.uses, with: { "runs-on": "mine", workflow: "harness.yml" }, secrets: "inherit" };

    expect(await parserErrors({ ...definitions(), [DAILY]: readIn(repository, DAILY) })).toEqual([]);
    expect(parse(readIn(repository, HOURLY)).jobs).toEqual({ sweep: moved });
    expect(parse(readIn(repository, DAILY)).jobs).toEqual({
      sweep: moved,
      learn: { ...learn, needs: "sweep", if: "needs.sweep.outputs.lessons-due == 'true'" },
    });
  });

  it("keeps the sweep's own hours, and each job's guard", async () => {
    const own = oneFile()
      .replace("23 * * * *", "0 9-17 * * 1-5")
      .replace("!= '41 5 * * 1'", "$& && github.repository == 'acme/vary'")
      .replace("if: github.event.schedule == '41 5 * * 1'", "$& && vars.LEARN");
    const repository = createRepository({ [WORKFLOW]: own });
    await initIn(repository, { upgrade: true });

    expect(parse(readIn(repository, HOURLY))).toMatchObject({
      on: { schedule: [{ cron: "0 9-17 * * 1-5" }] },
      jobs: { sweep: { if: "github.repository == 'acme/vary'" } },
    });
    expect(parse(readIn(repository, DAILY)).jobs.learn.if).toMatch(/lessons-due == 'true' && vars\.LEARN$/);
  });

  it.each([
    [oneFile().replaceAll("41 5 * * 1", "0 3 1 * *"), "is not on a weekly schedule"],
    [oneFile().replace("  schedule:", "  # schedule:"), "has no schedule"],
    [oneFile().replace("!= '41 5 * * 1'", "$& || vars.ALWAYS"), "conditions that cannot be moved"],
    [
      `${oneFile()}  nightly:\n    runs-on: mine\n    steps: [{ run: make }]\n`,
      'its job "nightly" may need the schedule',
    ],
    [JSON.stringify(parse(oneFile())), "do not stand on lines of their own"],
  ])("is not split if that would lose something: %#", async (text, why) => {
    const repository = createRepository({ [WORKFLOW]: text });

    await expect(initIn(repository, { upgrade: true })).rejects.toThrow(why);
    expect([...(await workflowsIn(repository.dir))]).toEqual([[WORKFLOW, text]]);
  });
});

it("a service that builds every branch is named with its setting, and a sample's is not", async () => {
  const repository = createRepository({ "web/vercel.json": "{}", "examples/site/netlify.toml": "" });
  const steps = remainingSteps(await initIn(repository)).map(({ text }) => text);
  const [, command] = /web\/vercel\.json.*Ignored Build Step to `(.*?)`/.exec(steps.join("\n"));
  const builds = (branch) => spawnSync("sh", ["-c", command], { env: { VERCEL_GIT_COMMIT_REF: branch } }).status === 1;

  expect(["main", "harness/GH-1", "harness-state", "harness/work/GH-1"].filter(builds)).toEqual([
    "main",
    "harness/GH-1",
  ]);
  expect(steps.join()).not.toContain("Netlify");
});

it("a caller or a config under another name gets no second one beside it", async () => {
  const files = { ".github/workflows/bot.yaml": shipped("examples/harness.yml"), ".github/harness.yaml": "ci:" };
  const repository = createRepository(files);
  const steps = JSON.stringify(remainingSteps(await initIn(repository)));

  expect([WORKFLOW, CONFIG].filter((path) => existsSync(join(repository.dir, path)))).toEqual([]);
  expect(steps).toMatch(/Rename \.github\/harness\.yaml.*gh workflow run bot\.yaml/);
});

it("another workflow of the same name is kept and pointed out, and a link is not written through", async () => {
  const repository = createRepository({ [WORKFLOW]: "name: Test harness\n" });
  symlinkSync("../elsewhere", join(repository.dir, CONFIG));
  const [first] = remainingSteps(await initIn(repository));

  expect(first.text).toContain(`${WORKFLOW} does not call Harness`);
  expect(readFileSync(join(repository.dir, WORKFLOW), "utf8")).toBe("name: Test harness\n");
  expect(existsSync(join(repository.dir, "elsewhere"))).toBe(false);
});

describe("--tracker", () => {
  const trackers = ["https://acme.atlassian.net/browse/ENG-1", "TAPD", "iwiki"];

  it("writes each tracker's section, and workflows that pass their tokens", async () => {
    const repository = createRepository({ "README.md": "" });
    const steps = remainingSteps(await initIn(repository, { trackers }));
    const config = load(readFileSync(join(repository.dir, CONFIG), "utf8"));
    expect(config.tracker).toMatchObject({ jira: { api_url: "https://acme.atlassian.net" }, tapd: {}, iwiki: {} });
    expect(config.tracker.linear).toBeUndefined();
    expect(steps).toContainEqual(expect.objectContaining({ text: expect.stringMatching(/TAPD_TOKEN.*JIRA_TOKEN/) }));

    const workflows = await workflowsIn(repository.dir);
    expect(checkTokensPassed(workflows, config)).toEqual([]);
    const older = new Map([...workflows].map(([path, text]) => [path, text.replaceAll("HARNESS_SECRETS", "OTHER")]));
    expect(checkTokensPassed(older, config)).toHaveLength(3);
  });

  it("leaves a config that exists alone, and prints the lines to add", async () => {
    const repository = createRepository({ [CONFIG]: "# Mine\n" });
    const steps = remainingSteps(await initIn(repository, { trackers: ["linear"] }));
    expect(readFileSync(join(repository.dir, CONFIG), "utf8")).toBe("# Mine\n");
    const { commands } = steps.find(({ text }) => text.startsWith("Add this to"));
    expect(load(commands.join("\n")).tracker.linear.token_env).toBe("LINEAR_TOKEN");
  });

  const stepsFor = async (config, ...written) =>
    remainingSteps(await initIn(createRepository({ [CONFIG]: config }), { trackers: written }));

  it("ends with how to start a run and to watch, and warns of a Jira that may not be Cloud", async () => {
    const url = "https://jira.acme.test/browse/OPS-7";
    const steps = await stepsFor("", url, "https://www.tapd.cn/123/prong/stories/view/4");
    expect(steps.slice(-3).map(({ commands }) => commands[0])).toEqual([
      "harness run https://www.tapd.cn/123/prong/stories/view/4",
      'watch: ["123"]',
      'watch: ["OPS"]',
    ]);
    expect(JSON.stringify(steps)).toContain("only with Jira Cloud");
    expect(JSON.stringify(await stepsFor("", trackers[0]))).not.toContain("Jira Cloud");
  });

  it.each([
    "tracker:\n    # Ours\n    tapd:\n        api_url: https://tapd.acme.test\n        token_env: OURS\n",
    "tracker: { tapd: { api_url: https://tapd.acme.test, token_env: OURS } }\n",
  ])("keeps what %j has, and prints no second section", async (config) => {
    const alone = JSON.stringify(await stepsFor(config, "tapd"));
    expect(alone).toMatch(/has tracker\.tapd already.*OURS=/);
    expect(alone).not.toMatch(/api_url|TAPD_TOKEN/);
    const steps = await stepsFor(`git:\n  remote: up\n${config}`, "tapd", "linear");
    const printed = steps.find(({ text }) => text.startsWith("Replace the `tracker`")).commands.join("\n");
    expect(parse(printed)).toEqual({ tracker: { ...parse(config).tracker, linear: expect.any(Object) } });
    expect(printed.includes("# Ours")).toBe(config.includes("# Ours"));
  });

  it.each([
    ["jira", "Jira needs its site"],
    ["trello", "Give tapd, jira, linear, iwiki"],
  ])("refuses %s before it writes a file", async (written, message) => {
    const repository = createRepository({ "README.md": "" });
    await expect(initIn(repository, { trackers: [written] })).rejects.toThrow(message);
    expect(existsSync(join(repository.dir, ".github"))).toBe(false);
  });
});
