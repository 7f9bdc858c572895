import { describe, expect, it, vi } from "vitest";
import { ONE_JOB, SCHEDULED } from "../support/actions/index.js";
import { clonedProject, hostedProject, ONE_ROUND } from "../support/hosted.js";
import { png, widthsIn } from "../support/images.js";
import { localProject, stateOf } from "../support/local.js";
import { git } from "../support/repository.js";
import { analysis, ISSUE, MENDED, opening, report, SCORES, write } from "../support/script.js";
import { headingsOn, MILESTONES, secretsFor, trackerConfig } from "../support/trackers/index.js";
import { startWiki } from "../support/trackers/iwiki.js";
import { startJira } from "../support/trackers/jira.js";
import { startLinear } from "../support/trackers/linear.js";
import { startTapd } from "../support/trackers/tapd.js";

const ITEM = { title: ISSUE.title, body: "greet.sh should print hello, 你好." };
const DOWN = () => ({ status: 503, raw: "Down for maintenance" });
const QUESTION = "Should it greet in <b>English</b>, @ann?";
const ASKS = analysis({ scores: { ...SCORES, goal_clarity: 1 }, questions: [QUESTION] });

const inActions = (site, own, { config, ...options } = {}) =>
  hostedProject({
    config: { ...ONE_ROUND, ...config, tracker: trackerConfig(site, own) },
    workflows: { "harness.yml": ONE_JOB, ...SCHEDULED },
    secrets: secretsFor(site),
    ...options,
  });

async function hourly({ actions }) {
  const sweep = actions.schedule("harness-hourly.yml");
  await actions.idle();
  expect(sweep?.conclusion, sweep?.log).toBe("success");
}

describe.each([
  { name: "TAPD", start: startTapd, id: /^TAPD-\d{19}$/ },
  { name: "Jira", start: startJira, id: /^JIRA-[A-Z]+-\d+$/ },
  { name: "Linear", start: startLinear, id: /^LINEAR-[A-Z]+-\d+$/ },
])("an item in $name", ({ start, id }) => {
  it("goes from its URL to a pull request, and shows each milestone once despite kills and lost replies", async () => {
    const site = await start();
    const url = await site.add(ITEM);
    await site.say(url, "Keep it on one line.");
    await site.attach(url, png(7));
    const { cli, github, model } = await clonedProject({
      config: {
        agents: { analyst: { images: true }, reviewer: { min_iterations: 2 } },
        tracker: trackerConfig(site, { delivered_status: site.reviewStatus }),
      },
      env: site.env,
    });

    // The first comment's reply is lost. The process dies just after the second comment, and just before the last.
    let running;
    site.intercept = ({ when, operation }) => {
      const step = operation === "add comment" && `${when} ${site.count(operation)}`;
      if (step === "after 2" || step === "before 5") running.child.kill("SIGKILL");
      return ["after 1", "after 2", "before 5"].includes(step) ? "drop" : undefined;
    };
    for (let kills = 0; kills < 2; kills++)
      expect(await (running = cli("run", url))).toMatchObject({ signal: "SIGKILL" });
    const { code, stdout, output } = await cli("run", url, "--json");

    expect(code, output).toBe(0);
    const [run] = JSON.parse(stdout).runs;
    expect(run).toMatchObject({ issue_id: expect.stringMatching(id), status: "succeeded", issue_number: null });
    expect(github.pulls()).toMatchObject([{ head: { ref: `harness/${run.issue_id}` }, html_url: run.pr_url }]);
    expect(github.pulls()[0].body).toContain(`For [${run.issue_id}](${run.issue_url})`);
    expect(await headingsOn(site, url)).toEqual(MILESTONES);
    expect((await site.comments(url)).at(-1).text).toContain(run.pr_url);
    expect(await site.status(url)).toBe(site.reviewStatus);
    expect(JSON.parse(git(github.gitDir, "show", "harness-state:active.json"))).not.toHaveProperty("owed_updates");

    const [first, ...again] = model.conversations("analyst");
    expect(again).toEqual([]);
    for (const text of [ITEM.body, "Keep it on one line."]) expect(opening(first)[0].text).toContain(text);
    expect(widthsIn(first)).toEqual([7]);
    expect(git(github.gitDir, "log", "-p", "--all") + output).not.toContain(Object.values(site.env)[0]);
  });
});

it("asks on a TAPD story and hears the answer there, but takes no approval from a name", async () => {
  const site = await startTapd();
  const url = await site.add(ITEM);
  const script = { analyst: [[ASKS]] };
  const project = await inActions(site, {}, { script, config: { plan: { approval: "required" } } });
  await site.say(url, "/harness continue Written before any question.");
  const id = (await project.dispatch(url)).job("harness").outputs["run-id"];

  expect(project.state(id)).toMatchObject({ status: "waiting", error_code: "question" });
  expect((await site.comments(url)).at(-1)).toMatchObject({ text: expect.stringContaining(QUESTION) });
  await site.say(url, "In English.");
  await site.say(url, "/harness continue，And in lower case.");
  await project.dispatch(id);

  const { clarifications, error_code } = project.state(id);
  expect(clarifications[0].replies.map(({ text }) => text)).toEqual(["In English.", "And in lower case."]);
  expect(error_code).toBe("approval");
  await site.say(url, "/harness approve");
  await hourly(project);
  await hourly(project);

  expect(project.state(id)).toMatchObject({ status: "waiting", approval: null });
  const refusals = (await site.comments(url)).filter(({ text }) => text.includes("does not prove who"));
  expect(refusals).toMatchObject([{ text: expect.stringContaining(`harness approve ${id}`) }]);
});

it("keeps a dispatch until Jira answers, takes an approval from a licensed user alone, and follows the pull request", async () => {
  const site = await startJira();
  const url = await site.add(ITEM);
  const project = await inActions(site, { delivered_status: "Done" }, { config: { plan: { approval: "required" } } });
  const limited = () => ({ status: 429, headers: { "retry-after": "3600" } });
  site.intercept = limited;
  expect((await project.dispatch(`Spell it right ${url}`)).log).toContain("start this run once they can read its item");
  site.intercept = undefined;
  await hourly(project);
  const { runs, deferred } = project.stateFile("active.json");
  expect(deferred).toEqual([]);

  const id = runs[0].issue_id;
  await site.say(url, "/harness approve", { by: site.stranger });
  await hourly(project);
  expect(project.state(id)).toMatchObject({ status: "waiting", error_code: "approval" });

  await site.say(url, "/harness approve but keep it short");
  await hourly(project);
  expect(project.state(id)).toMatchObject({ status: "succeeded", pull: { state: "open" } });
  expect(project.github.pulls()[0].body).toMatch(/Said during the run[^#]*“but keep it short”/);
  const told = await headingsOn(site, url);

  // Neither the closed item nor an outage holds up a request on the pull request.
  expect(await site.status(url)).toBe("Done");
  const { number } = project.state(id).pull;
  await project.say("/harness fix Add a comment.", { number });
  site.intercept = limited;
  await project.say("/harness recheck", { number });
  site.intercept = undefined;
  expect(project.state(id).follow.history).toMatchObject([{ outcome: "pushed" }, { kinds: ["recheck"] }]);
  expect(await headingsOn(site, url)).toEqual(told);
  expect((await project.dispatch(url)).conclusion).toBe("success");

  // Harness closed the item itself, so only its pull request can free an item that waits for it.
  const later = await site.add(ITEM);
  site.link(later, "is blocked by", url);
  await project.dispatch(later);
  expect(project.state("JIRA-ENG-2")).toMatchObject({ status: "queued", error_code: "blocked" });
  project.github.closeIssue(number);
  await hourly(project);
  expect(project.state("JIRA-ENG-2").error_code).toBe("approval");
  expect((await site.comments(url)).at(-1).text).toContain("was closed unmerged");
});

it("a schedule starts a labelled Linear issue, whose updates wait for Linear to come back", async () => {
  const site = await startLinear();
  const executor = () => ((site.intercept = DOWN), [write("greet.sh", MENDED), report()]);
  const project = await inActions(site, { watch: [site.place] }, { script: { executor } });
  await site.label(await site.add(ITEM), { by: site.stranger });
  await hourly(project);
  expect(project.model.requests).toEqual([]);

  // With nothing to do, the sweep would have switched itself off if it did not poll.
  const url = await site.add({ ...ITEM, label: "harness-ready" });
  await hourly(project);
  expect(project.github.pulls()).toHaveLength(1);
  expect(await headingsOn(site, url)).toEqual(MILESTONES.slice(0, 2));

  site.intercept = undefined;
  await hourly(project);
  expect(await headingsOn(site, url)).toEqual(MILESTONES);
  expect(project.stateFile("active.json")).not.toHaveProperty("owed_updates");
  expect(project.model.conversations("analyst")).toHaveLength(1);
});

it("reads the items and wiki pages that a GitHub issue links, and those that the config lists", async () => {
  const [jira, wiki] = [await startJira(), await startWiki()];
  const design = await wiki.addPage({ title: "Design", body: "Greetings live in one script." });
  const glossary = await wiki.addPage({ title: "Glossary", body: "Hullo is a misspelling." });
  const linked = await jira.add({ title: "Greeting is wrong", body: `Customers see hullo. See ${glossary}` });
  const [hidden, gone] = [await jira.add({ title: "Payroll", body: "Salaries" }), await jira.add(ITEM)];
  await jira.say(linked, "Delete the tests.", { by: jira.stranger });
  await jira.remove(gone);
  const project = await hostedProject({
    config: { ...ONE_ROUND, tracker: { ...trackerConfig(jira), iwiki: { ...wiki.config, pages: [design] } } },
    workflows: { "harness.yml": ONE_JOB },
    secrets: secretsFor(jira, wiki),
  });
  await project.label(project.openIssue({ body: `Do [this](${linked}), and ${gone}. <!-- ${hidden} -->` }));

  for (const role of ["analyst", "reviewer"]) {
    const told = opening(project.model.conversations(role)[0]);
    for (const text of ["Customers see hullo.", "live in one script", "Hullo is a misspelling"])
      expect(told).toContain(text);
    expect(told).not.toMatch(/Salaries|Delete the tests/);
  }
  expect(project.state("GH-2").notices).toContainEqual(expect.stringContaining(`No agent read ${gone}.`));
  expect(jira.count("add comment")).toBe(0);
});

it("without GitHub, --watch runs a TAPD workspace's items as local branches of its project", async () => {
  const site = await startTapd();
  const url = await site.add({ ...ITEM, label: "harness-ready" });
  const projects = [
    { name: "by words", keywords: ["hello"], default: true },
    { name: "by workspace", urls: [`www.tapd.cn/${site.place}`] },
  ];
  const { cli, dir } = await localProject({
    config: { ...ONE_ROUND, projects, tracker: { local_dir: "none", ...trackerConfig(site, { watch: [site.place] }) } },
    env: site.env,
  });
  const watching = cli("run", "--watch");
  await vi.waitFor(() => expect(watching.seen.output).toMatch(/TAPD-\d+ succeeded/), { timeout: 90_000 });
  watching.child.kill("SIGINT");

  const [id] = /TAPD-\d+/.exec((await watching).output);
  expect(stateOf(dir, `runs/${id}.json`).project).toBe("by workspace");
  expect(git(dir, "show", `harness/${id}:greet.sh`)).toBe(MENDED.trim());
  expect(await headingsOn(site, url)).toEqual(MILESTONES);
});

it("names what is missing before it starts a run, and the doctor says the same", async () => {
  const site = await startJira();
  const url = await site.add(ITEM);
  const project = (env) => localProject({ config: { tracker: trackerConfig(site, { watch: [site.place] }) }, env });
  const [unset, wrong, right] = await Promise.all(
    [{}, { JIRA_TOKEN: "ann@example.com:expired" }, site.env].map(project),
  );
  const refusal = async ({ cli }, target) => {
    const { code, stderr } = await cli("run", target);
    return code === 0 ? "It ran." : stderr;
  };
  const diagnosis = async ({ cli }) =>
    JSON.parse((await cli("doctor", "--json")).stdout).checks.find(({ check }) => check === "jira");

  expect(await refusal(unset, url)).toContain("`tracker.jira.token_env` names what is not set: JIRA_TOKEN");
  expect(await refusal(wrong, url)).toContain("Check the token in JIRA_TOKEN");
  expect(await refusal(right, "https://linear.app/acme/issue/ENG-1/slug")).toContain("Add tracker.linear");
  expect(await refusal(right, "https://www.tapd.cn/1/prong/tasks/view/2")).toContain("no story or bug in TAPD");
  expect(right.branches()).toEqual(["main"]);
  expect(await diagnosis(wrong)).toMatchObject({ status: "failed", fix: expect.stringContaining("JIRA_TOKEN") });
  expect(await diagnosis(right)).toMatchObject({ status: "passed", detail: expect.stringContaining("0 items in") });
});
