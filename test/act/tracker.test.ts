import { describe, expect, it } from "vitest";
import { createRunner } from "../support/act.js";
import { startGitHub } from "../support/github/index.js";
import { ONE_ROUND } from "../support/hosted.js";
import { lacks } from "../support/programs.js";
import { configFor, GREETER, ISSUE, scriptedModel } from "../support/script.js";
import { shipped } from "../support/shipped.js";
import { headingsOn, MILESTONES, secretsFor, trackerConfig } from "../support/trackers/index.js";
import { startTapd } from "../support/trackers/tapd.js";

const SUITE = "a TAPD story under act";

describe.skipIf(lacks(SUITE, "act", "bwrap", "ps"))(SUITE, { timeout: 300_000 }, () => {
  it("goes from a dispatch with its URL to a pull request, with a job killed on the way", async () => {
    const site = await startTapd();
    const url = await site.add(ISSUE);
    const model = await scriptedModel({ executor: [[new Promise(() => {})]] });
    const config = configFor(model, { ...ONE_ROUND, tracker: trackerConfig(site) });
    const github = await startGitHub({ files: { ...GREETER, ".github/harness.yml": config } });
    const runner = createRunner(github, shipped("examples/harness.yml"));
    const dispatch = (inputs, login) =>
      runner.run("workflow_dispatch", { inputs, sender: { login } }, { secrets: secretsFor(site) });

    const first = dispatch({ issue: url }, "maintainer");
    await expect.poll(() => model.conversations("executor"), { timeout: 100_000 }).toHaveLength(1);
    expect(first.killAction()).toHaveLength(1);
    expect((await first).jobs).toMatchObject({ plan: ["success"], execute: ["failure"] });
    expect(github.dispatches).toMatchObject([{ inputs: { issue: expect.stringMatching(/^TAPD-\d+$/) } }]);

    const { code, output } = await dispatch(github.dispatches[0].inputs, "github-actions[bot]");
    expect(code, output).toBe(0);
    expect(github.pulls()).toHaveLength(1);
    expect(await headingsOn(site, url)).toEqual(MILESTONES);
    expect((await site.comments(url)).at(-1).text).toContain(github.pulls()[0].html_url);
  });
});
