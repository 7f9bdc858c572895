import { LinearClient, LinearErrorType } from "@linear/sdk";
import { describe, expect, test } from "vitest";
import { png } from "../../support/images.js";
import { failure, READY, withIssue } from "./connect.js";

const refused = (status, error, headers = {}) => ({ status, headers, body: { data: null, errors: [error] } });

test.each([
  ["lin_api_key", "lin_api_key"],
  ["lin_oauth_token", "Bearer lin_oauth_token"],
  ["Bearer 00a21d8b", "Bearer 00a21d8b"],
])("the token %s is sent as %s", async (token, authorization) => {
  const { service } = await withIssue({ authorization }, { token });
  expect(await service.account()).toBe("harness in acme");
});

describe.each([200, 400])("errors that come with HTTP %i", (errorStatus) => {
  test("tell a missing issue from a bad token", async () => {
    const { linear, url, service } = await withIssue({ errorStatus });
    expect(await service.item("https://linear.app/acme/issue/ENG-9")).toBeNull();
    linear.switches.authorization = "another";
    for (const method of ["item", "vouchedAt", "blockers", "comments", "removeComment"])
      await expect(service[method](url, "id")).rejects.toMatchObject(failure("setting", /401.*LINEAR_TOKEN/));
  });

  test.each([{ type: "ratelimited" }, { code: "RATELIMITED" }])("are a rate limit by %j", async (extensions) => {
    const { linear, url, service } = await withIssue();
    const spent = {
      "x-ratelimit-complexity-remaining": "0",
      "x-ratelimit-complexity-reset": `${Date.now() + 600_000}`,
    };
    linear.intercept = () => refused(errorStatus, { message: "Slow down", extensions }, spent);
    await expect(service.item(url)).rejects.toMatchObject(failure("network", /rate limit/));
    expect(linear.count()).toBe(1);
  });
});

test.each([
  ["a bad argument", refused(200, { message: "Argument Validation Error" }), "config"],
  ["a missing user", refused(200, { message: "Entity not found: User" }), "config"],
  ["a missing part", refused(200, { message: "Entity not found", path: ["issue", "creator"] }), "config"],
  ["a refusal", refused(403, { message: "Entity not found: Issue" }), "setting"],
  ["a wrong path", { status: 404, raw: "Not Found" }, "config"],
  ["a web page", { raw: "<html>Sign in</html>" }, "setting"],
  ["an empty reply", { body: { data: {} } }, "setting"],
])("%s is no missing issue", async (_what, reply, code) => {
  const { linear, url, service } = await withIssue();
  linear.intercept = () => reply;
  await expect(service.item(url)).rejects.toMatchObject({ code });
});

test.each([
  refused(400, {
    message: "Entity not found",
    extensions: { userPresentableMessage: "Could not find referenced Issue." },
  }),
  { body: { data: { issue: null } } },
])("a missing issue may be told as $body", async (reply) => {
  const { linear, url, service } = await withIssue();
  linear.intercept = () => reply;
  expect(await service.item(url)).toBeNull();
});

test.each([
  ["a rate limit", "add comment", { type: "ratelimited" }],
  ["an internal error", "ListComments", { type: "internal error" }],
])("%s that passes is waited out", async (_what, failing, extensions) => {
  const { linear, url, discussion } = await withIssue();
  linear.intercept = ({ operation }) =>
    operation === failing && linear.count(failing) === 1 ? refused(200, { message: "No", extensions }) : undefined;
  await discussion.put({ name: "plan", markdown: "Planned" });
  expect(linear.comments(url)).toHaveLength(1);
});

test("a field that Linear retires breaks only what needs it, and is not blamed on the config", async () => {
  const { linear, url, service } = await withIssue({ retired: ["integrationSourceType", "externalUserCreator"] });
  expect(await service.comments(url)).toEqual([]);
  await expect(service.vouchedAt(url)).rejects.toMatchObject(failure("setting", /externalUserCreator.*Update Harness/));
  linear.switches.retired.push("botActor", "guest", "app", "active", "isMe");
  expect(await service.readyIn("ENG")).toEqual([await service.item(url)]);
});

test("a change that reports no success is a failure", async () => {
  const { linear, url, service } = await withIssue();
  const fields = ["commentCreate", "commentUpdate", "commentDelete", "issueUpdate"];
  const data = Object.fromEntries(fields.map((field) => [field, { success: false }]));
  linear.intercept = ({ body }) => (body.query.startsWith("mutation") ? { body: { data } } : undefined);
  for (const method of ["addComment", "editComment", "removeComment", "setStatus"])
    await expect(service[method](url, "Done", "text")).rejects.toMatchObject(failure("setting", /Linear did not/));
});

test("a list whose pages go round is a failure, not a short list", async () => {
  const { linear, url, service } = await withIssue();
  const comments = { nodes: [], pageInfo: { hasNextPage: true, endCursor: "same" } };
  linear.intercept = () => ({ body: { data: { issue: { id: "1", comments } } } });
  await expect(service.comments(url)).rejects.toMatchObject(failure("network", /next page/));
});

test("Linear's own client can use the stand-in, and sees what Harness sees", async () => {
  const { linear, url, service } = await withIssue();
  const { api_url: apiUrl } = linear.config;
  const client = new LinearClient({ apiKey: linear.env.LINEAR_TOKEN, apiUrl });
  const issue = await client.issue("ENG-1");
  expect(issue).toMatchObject({ identifier: "ENG-1", title: "Fix the login", description: "It fails.", url });
  linear.add({ label: "bug" });
  const listed = await client.issues({ filter: { labels: { name: { eq: READY } } } });
  expect(listed.nodes.map(({ id }) => id)).toEqual([issue.id]);
  linear.attach(url, png());
  expect((await issue.attachments()).nodes).toMatchObject([{ title: "screenshot.png" }]);

  const add = async (body) => (await client.createComment({ issueId: issue.id, body })).commentId;
  const [edited, deleted] = [await add("1"), await add("2"), await add("3")];
  await client.updateComment(edited, { body: "One" });
  await client.deleteComment(deleted);
  await service.addComment(url, "4");
  const comments = await issue.comments();
  await comments.fetchNext();
  expect(comments.nodes.map(({ body }) => body)).toEqual(["4", "3", "One"]);
  expect((await service.comments(url)).map(({ body }) => body)).toEqual(["One", "3", "4"]);

  const done = linear.issue(url).team.states.find(({ name }) => name === "Done");
  expect((await client.updateIssue(issue.id, { stateId: done.id })).success).toBe(true);
  expect((await service.item(url)).state).toBe("closed");

  await expect(client.issue("ENG-9")).rejects.toMatchObject({ type: LinearErrorType.InvalidInput });
  const withOauth = new LinearClient({ accessToken: "token", apiUrl });
  await expect(withOauth.viewer).rejects.toMatchObject({ type: LinearErrorType.AuthenticationError });
  linear.switches.authorization = "Bearer token";
  expect((await withOauth.viewer).name).toBe("harness");
});
