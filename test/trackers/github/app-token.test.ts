import { expect, it } from "vitest";
import { appTokens, mintAppToken } from "../../../actions/lib/trackers/github/app-token.js";
import { startGitHub } from "../../support/github/index.js";
import { connect, DRAFT, standIn } from "./connect.js";

const mint = async ({ apiUrl, repo }, app) => mintAppToken({ apiUrl, repo, warn: () => {} }, app);
const remedy = (text) => ({ code: "setting", message: expect.stringContaining(text) });

it("mints a token for this repository alone, which opens a pull request and cannot read an issue", async () => {
  const { github } = await standIn();
  const app = github.installApp();
  github.commit(DRAFT.head, { "new.txt": "new\n" });
  const { tracker } = connect({ ...github, token: await mint(github, app) });

  expect(github.requests.at(-1).body.repositories).toEqual(["widgets"]);
  await tracker.publish(DRAFT);
  expect(github.pulls()).toMatchObject([{ user: { login: app.login } }]);
  await expect(tracker.issue(1)).rejects.toMatchObject({ code: "setting" });
});

it("mints none until one is asked for, and another before the first expires", async () => {
  const github = await startGitHub();
  let minutes = 0;
  const token = appTokens({ ...github, warn: () => {} }, github.installApp(), () => minutes * 60_000);
  expect(github.requests).toEqual([]);
  const first = await token();
  expect(await token()).toBe(first);

  minutes = 45;
  expect(await token()).not.toBe(first);
});

it("can ask a team for a review only when the app may read the members", async () => {
  const { github } = await standIn();
  github.addTeam("core");
  const { number } = github.openPull({ head: DRAFT.head });
  const ask = (app) =>
    connect(github, { publishToken: () => mint(github, app) }).tracker.requestReview(number, "org/core");

  await expect(ask(github.installApp())).rejects.toMatchObject(remedy("may read the organisation's members"));
  await ask(github.installApp({ permissions: { members: "read" } }));
  expect(github.pulls()[0].requested_teams).toEqual([{ slug: "core" }]);
});

it.each([
  ["Windows line ends", (key) => key.replaceAll("\n", "\r\n")],
  ["no last line end", (key) => key.trim()],
])("takes a key saved with %s", async (_, save) => {
  const github = await startGitHub();
  const { id, privateKey } = github.installApp();

  expect(await mint(github, { id, privateKey: save(privateKey) })).toMatch(/^ghs_/);
});

it("names HARNESS_APP_KEY, before any request, when it is no key", async () => {
  const github = await startGitHub();

  await expect(mint(github, { id: "1", privateKey: "a client secret" })).rejects.toMatchObject(
    remedy("whole .pem file"),
  );
  expect(github.requests).toEqual([]);
});

it("names both secrets when the key is another app's", async () => {
  const github = await startGitHub();
  const mixed = { id: github.installApp().id, privateKey: github.installApp().privateKey };

  await expect(mint(github, mixed)).rejects.toMatchObject(remedy("HARNESS_APP_KEY is a key of the app HARNESS_APP_ID"));
});

it("says so when the app is not installed on the repository", async () => {
  const github = await startGitHub();

  await expect(mint(github, github.installApp({ installed: false }))).rejects.toMatchObject(remedy("is installed"));
});
