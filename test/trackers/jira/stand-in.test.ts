// jira.js takes any JSON for an answer, so the shapes that its types give are asserted here.
import { Version3Client } from "jira.js";
import { expect, test } from "vitest";
import { doc, node, p, text } from "../../support/trackers/adf.js";
import { READY, withIssue } from "./connect.js";

async function withClient() {
  const site = await withIssue();
  const [email, apiToken] = site.jira.env.JIRA_TOKEN.split(":");
  return {
    ...site,
    client: new Version3Client({ host: site.jira.url, authentication: { basic: { email, apiToken } } }),
  };
}

const issueIdOrKey = "ENG-1";

test("the real client reads issues, their history and their files", async () => {
  const { jira, url, client } = await withClient();
  const id = jira.attach(url, Buffer.from("an image"));
  for (const title of ["Second", "Third"]) jira.add({ title, label: READY });

  expect(await client.myself.getCurrentUser()).toMatchObject({ accountId: "id-bot", accountType: "atlassian" });
  expect(await client.serverInfo.getServerInfo()).toMatchObject({ baseUrl: jira.url });
  const { key, fields } = await client.issues.getIssue({ issueIdOrKey, fields: ["description", "labels"] });
  expect({ key, fields }).toEqual({ key: "ENG-1", fields: { description: doc(p("Log in")), labels: [READY] } });
  const { values } = await client.issues.getChangeLogs({ issueIdOrKey });
  expect(values[0]).toMatchObject({ author: { accountId: "id-owner" }, items: [{ field: "labels", toString: READY }] });
  const { changelog } = await client.issues.getIssue({ issueIdOrKey, expand: "changelog" });
  expect(changelog).toMatchObject({ total: 2, histories: values.toReversed() });
  expect((await client.projects.getAllStatuses("ENG"))[0].statuses[0]).toMatchObject({ name: "To Do" });
  expect(String(await client.issueAttachments.getAttachmentContent({ id }))).toBe("an image");

  const search = (more) =>
    client.issueSearch.searchForIssuesUsingJqlEnhancedSearchPost({ jql: `labels = ${READY}`, ...more });
  const { issues, nextPageToken } = await search();
  expect(issues).toEqual(Array(2).fill({ id: expect.any(String) }));
  expect(await search({ nextPageToken, fields: ["summary"] })).toMatchObject({
    issues: [{ key: "ENG-1" }],
    isLast: true,
  });
});

test("the real client writes what Harness reads, by the same requests as Harness", async () => {
  const { jira, url, client, service } = await withClient();
  const { id } = await client.issueComments.addComment({ issueIdOrKey, comment: "First" });
  await client.issueComments.updateComment({ issueIdOrKey, id, body: doc(p("Second")) });
  expect(await service.comments(url)).toMatchObject([{ id, body: "Second", mayBeOurs: true }]);
  expect(await client.issueComments.getComments({ issueIdOrKey })).toMatchObject({
    startAt: 0,
    total: 1,
    comments: [{ id }],
  });
  await client.issueComments.deleteComment({ issueIdOrKey, id });
  const { transitions } = await client.issues.getTransitions({ issueIdOrKey });
  await client.issues.doTransition({ issueIdOrKey, transition: { id: transitions[0].id } });
  expect([jira.comments(url), jira.status(url)]).toEqual([[], transitions[0].to.name]);

  const writes = () =>
    jira.requests
      .splice(0)
      .filter(({ method }) => method !== "GET")
      .map(({ method, url, headers, body }) => [method, url.pathname.replace(/\d+$/, ""), headers.authorization, body]);
  const byClient = writes();
  jira.setStatus(url, "To Do");
  const ours = await service.addComment(url, "First");
  await service.editComment(url, ours, "Second");
  await service.removeComment(url, ours);
  await service.setStatus(url, jira.reviewStatus);
  expect(writes()).toEqual(byClient);
});

test.each([
  ["an empty text", p(text(""))],
  ["bold code", p(text("a", "code", "strong"))],
  ["text outside a paragraph", text("a")],
  ["a heading in a list", node("bulletList", [node("listItem", [node("heading", [text("a")], { level: 1 })])])],
  ["too much JSON", p(...Array(1500).fill("a"))],
])("a comment with %s is refused", async (_, content) => {
  const { jira, url, client } = await withClient();
  const adding = client.issueComments.addComment({ issueIdOrKey, comment: doc(content) });
  await expect(adding).rejects.toMatchObject({ status: 400 });
  expect(jira.comments(url)).toEqual([]);
});
