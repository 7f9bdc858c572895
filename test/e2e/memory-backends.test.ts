import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { editByHand } from "../state/by-hand.js";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { git } from "../support/repository.js";
import { opening, plan } from "../support/script.js";
import { startWiki } from "../support/trackers/iwiki.js";
import { startTapd } from "../support/trackers/tapd.js";

const DECIDED = "Keep it in bash";
const script = { planner: [[plan(undefined, { decisions: [{ text: DECIDED, files: ["greet.sh"] }] })]] };

async function projectWith(journal) {
  const tapd = await startTapd({ stripsComments: true, stripsAttributes: true });
  const wiki = await startWiki({ reformats: true });
  const config = {
    ...ONE_ROUND,
    sandbox: { mode: "none" },
    plan: { approval: "required" },
    memory: { journal, wiki_parent: wiki.home },
    tracker: { tapd: { ...tapd.config, requests_per_minute: 100_000 }, iwiki: wiki.config },
  };
  const project = await localProject({ script, config, env: { ...tapd.env, ...wiki.env } });
  const onState = () => git(project.dir, "ls-tree", "-r", "--name-only", "harness-state", "memory");
  return {
    ...project,
    tapd,
    wiki,
    /** The names of the memory's files on the state branch. */
    kept: () => onState().match(/(?<!decisions.*)[^/\n]+$/gm),
    shown: async (id) => JSON.parse((await project.cli("memory", "show", id, "--json")).stdout),
    /** Leaves only the backend and the run. */
    forget() {
      rmSync(join(project.dir, ".git/harness"), { recursive: true, force: true });
      editByHand(
        project.dir,
        Object.fromEntries(
          onState()
            .split("\n")
            .map((path) => [path, null]),
        ),
      );
    },
  };
}

/** Kills the command once the server has done what `isIt` picks, and before it can answer. */
async function killedAt(site, isIt, command) {
  site.intercept = (request) => {
    if (request.when !== "after" || !isIt(request)) return undefined;
    command.child.kill("SIGKILL");
    return "drop";
  };
  const { signal, output } = await command;
  site.intercept = undefined;
  expect(signal, output).toBe("SIGKILL");
}

it("keeps a story's memory in TAPD alone, through a kill and a forgery, with each phase shown once", async () => {
  const { tapd, cli, dir, model, kept, shown, forget } = await projectWith("tapd");
  const url = tapd.add({ title: "Spell the greeting right", body: "greet.sh should print hello." });
  const id = `TAPD-${/\d+$/.exec(url)}`;
  const written = tapd.description(url);
  await killedAt(tapd, ({ body }) => /Harness: planned/.test(body.description), cli("run", url));
  await cli("run", url);
  expect(kept()).toEqual(["receipts.json"]);
  expect(tapd.description(url).startsWith(written)).toBe(true);
  expect(tapd.description(url)).toContain(DECIDED);

  forget();
  const whole = await shown(id);
  expect(whole).toMatchObject({ source: "snapshot", warnings: [], index: { decisions: [{ text: DECIDED }] } });
  expect(whole.journal).toMatchObject(["analysis-1", "plan"].map((name) => ({ name, backend: "tapd" })));

  tapd.edit(url, { html: tapd.description(url).replace(DECIDED, "Rewrite it in Perl") });
  tapd.deleteComment(tapd.comments(url)[0].id);
  const { code, output } = await cli("approve", id);
  expect(code, output).toBe(0);
  expect(output).toContain("The analysis-1 in TAPD was deleted or changed");
  expect(output).toContain("The words of the index in TAPD were edited");
  expect(opening(model.conversations("executor")[0])).toContain(DECIDED);
  expect(JSON.stringify(model.requests)).not.toMatch(/in Perl|harness-memory/);
  expect(tapd.description(url)).not.toContain("Perl");

  const carriers = tapd.comments(url).filter(({ text }) => text.includes("harness-memory"));
  const milestones = tapd
    .comments(url)
    .flatMap(({ text }) => /^Harness: (planned|change written|reviewed|delivered)/.exec(text)?.[1] ?? []);
  expect(milestones).toEqual(["planned", "change written", "reviewed", "delivered"]);
  expect(carriers).toHaveLength(stateOf(dir, `runs/${id}.json`).journal.length - 1);
  expect(kept()).toEqual(["receipts.json"]);
});

it("keeps a local run's memory in iWiki alone, through a kill, and leaves an outage's rest to the sweep", async () => {
  const { wiki, cli, run, model, kept, shown, forget } = await projectWith("iwiki");
  const isPlan = ({ operation, body }) => operation === "createDocument" && / plan /.test(body.params.arguments.title);
  await killedAt(wiki, isPlan, cli("run", "issues/greet.md"));
  expect((await run()).run.status).toBe("waiting");
  forget();
  expect(await shown("local-greet")).toMatchObject({ source: "snapshot", warnings: [] });

  const isDelivery = ({ body }) => / delivery /.test(body.params?.arguments?.title);
  wiki.intercept = (request) => (isDelivery(request) ? { status: 403, raw: "Read-only" } : undefined);
  const { code, output } = await cli("approve", "local-greet");
  expect(code, output).toBe(0);
  expect(opening(model.conversations("executor")[0])).toContain(DECIDED);
  expect(kept()).toContain("delivery.json");

  wiki.intercept = undefined;
  await cli("sweep");
  expect(kept()).toEqual(["receipts.json"]);
  const { journal, warnings } = await shown("local-greet");
  const holding = wiki.pages.filter(({ body }) => body.includes("harness-memory"));
  expect(holding.map(({ title }) => title.split(" ")[2])).toEqual(["index", ...journal.map(({ name }) => name)]);
  expect(wiki.pages).toHaveLength(holding.length + ["home", "snapshot"].length);
  expect(warnings).toEqual([]);
});

it("moves the journal, the index and the snapshot through every backend, and leaves no copy behind", async () => {
  const { tapd, wiki, cli, dir, kept, shown } = await projectWith("state");
  const url = tapd.add({ title: "Spell the greeting right", body: "greet.sh should print hello." });
  const id = `TAPD-${/\d+$/.exec(url)}`;
  await cli("run", url);
  const item = () => [tapd.description(url), ...tapd.comments(url).map(({ text }) => text)];
  const [before, files, seen] = [await shown(id), kept(), item()];
  rmSync(join(dir, ".git/harness"), { recursive: true });

  await killedAt(tapd, ({ operation }) => operation === "add comment", cli("memory", "move", "--to", "tapd"));
  for (const to of ["tapd", "comments", "iwiki", "folder"]) {
    const { stdout, output } = await cli("memory", "move", "--to", to, "--json");
    expect(JSON.parse(stdout), output).toEqual([{ issue_id: id, to, moved: 2, problems: [] }]);
    expect(kept()).toEqual(["receipts.json"]);
  }
  const journal = before.journal.map((record) => ({ ...record, backend: "folder" }));
  expect(await shown(id)).toEqual({ ...before, source: "snapshot", journal });

  await cli("memory", "move", "--to", "state");
  expect(kept().filter((name) => name !== "receipts.json")).toEqual(files);
  expect(item().filter((text) => !/^Harness memory: (index|snapshot)\s*harness:\S+$/.test(text))).toEqual(seen);
  expect(JSON.stringify(wiki.pages)).not.toContain("harness-memory");
  expect(readdirSync(join(dir, ".git/harness/journal"), { recursive: true }).join()).not.toMatch(/\.json|\.md/);
});
