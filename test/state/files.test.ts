import { expect, it, vi } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { Git } from "../../actions/lib/git/git.js";
import { LocalBranches } from "../../actions/lib/git/local-branches.js";
import { openScratch } from "../../actions/lib/git/remote-branches.js";
import { dashboard } from "../../actions/lib/report/dashboard.js";
import { StateStore } from "../../actions/lib/state/store.js";
import { createRepository, git, tempDir } from "../support/repository.js";
import { bump, ID, put, read } from "./places.js";

const SHARED = "The same text is on both branches.\n";
const storeOn = ({ git, branches }) => new StateStore(git, branches, new Secrets(), console.warn, dashboard);

/** A server whose state has too many files for one fetch, and a job that has not read it yet. */
async function longPast(settings) {
  const { dir, gitDir } = createRepository({ "report.md": SHARED });
  for (const [key, value] of Object.entries(settings)) git(dir, "config", key, value);
  const own = new Git(gitDir);
  const server = storeOn({ git: own, branches: new LocalBranches(own) });
  await server.write("past", (draft) => {
    draft.putText("reports/GH-1.md", SHARED);
    for (let number = 0; number < 250; number++) draft.putText(`archive/${number}`, `Run ${number}`);
  });
  await put(server, { attempt: 1 });
  const job = await openScratch(tempDir(), { url: `file://${gitDir}`, token: null });
  const has = async (path) => (await job.git.resolve(git(dir, "rev-parse", `harness-state:${path}`))) !== null;
  return { dir, server, job, store: storeOn(job), has };
}

const FILTERS = { "uploadpack.allowFilter": "true" };

it.each([
  ["with filters", FILTERS, false],
  ["without filters", {}, true],
  ["that refuses this filter", { ...FILTERS, "uploadpackfilter.blob:none.allow": "false" }, true],
  ["that sends no file by its id", FILTERS, true, "0"],
])("a job reads and writes a long past on a server %s", async (_, settings, fetchesAll, protocol = "2") => {
  const variables = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "protocol.version", GIT_CONFIG_VALUE_0: protocol };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const { dir, server, store, has } = await longPast(settings);
  await store.write("bump", bump);
  await server.write("overtake", bump);
  await store.writeOnLatest("bump", bump);

  expect(read(dir).attempt).toBe(4);
  expect(await has("archive/7")).toBe(fetchesAll);
  const view = await store.read();
  expect([String(await view.file("archive/7")), await view.file("archive/250")]).toEqual(["Run 7", null]);
  expect((await view.filesUnder("archive")).size).toBe(250);
  git(dir, "fsck", "--connectivity-only");
});

it("the code arrives whole although it shares a file with the state, which was not fetched", async () => {
  const { job, store } = await longPast(FILTERS);
  await (await store.read()).run(ID);

  expect(String(await job.git.readFile(await job.branches.tip("main"), "report.md"))).toBe(SHARED);
});

it("a file that cannot be fetched is an error, and not an absent file", async () => {
  const { dir, store } = await longPast(FILTERS);
  const view = await store.read();
  git(dir, "update-ref", "-d", "refs/heads/harness-state");
  git(dir, "-c", "gc.reflogExpireUnreachable=now", "gc", "--quiet", "--prune=now");

  await expect(view.file("archive/7")).rejects.toMatchObject({ code: "network" });
});
