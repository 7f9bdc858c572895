import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { authorizationFor, Http } from "../../../actions/lib/trackers/external/http.js";
import { connectTo } from "../../support/trackers/index.js";
import { serve } from "../../support/trackers/server.js";
import { startTapd } from "../../support/trackers/tapd.js";

/** The server gives the replies in turn, and then `"fine"`. */
async function start(replies = [], own = {}) {
  const times = [];
  const site = await serve(() => ({
    answer: () => (times.push(performance.now()), replies.shift() ?? { body: "fine" }),
  }));
  const connection = { title: "Site", token_env: "TOKEN", requests_per_minute: 1000, authorization: "Bearer secret" };
  const http = new Http({ ...connection, api_url: `${site.url}/api/`, ...own });
  const send = (request = {}) =>
    http.send({ method: "GET", ...request }, (reply) => {
      if (reply.status !== 200) throw http.refusal(reply);
      return http.parse(z.literal("fine"), reply.data);
    });
  return { site, send, times };
}

test("a password goes as Basic credentials, and a token as a Bearer's", () => {
  const headers = ["ann:p:w\n", "abc", "Bearer a:b"].map(authorizationFor);
  expect(headers).toEqual([`Basic ${btoa("ann:p:w")}`, "Bearer abc", "Bearer a:b"]);
});

test("a request goes under the API's path, with its query, body and token", async () => {
  const { site, send } = await start();
  await send({ method: "POST", path: "/x", query: { q: "a&b=中" }, body: { n: 1 } });
  const [{ url, headers, body }] = site.requests;
  expect([url.pathname, [...url.searchParams], body]).toEqual(["/api/x", [["q", "a&b=中"]], { n: 1 }]);
  expect(headers.authorization).toBe("Bearer secret");
});

test("a request past the minute's limit waits until the oldest is a minute old", async () => {
  const { send, times } = await start([], { requests_per_minute: 2 });
  const now = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(now);
  onTestFinished(() => clock.mockRestore());
  await Promise.all([send(), send()]);
  clock.mockReturnValue(now + 59_700);
  await send();
  expect(times[2] - times[1]).toBeGreaterThan(290);
});

test("an outage is tried three times in all", async () => {
  const [passing, lasting] = [await start([{ status: 502 }, "drop"]), await start(Array(3).fill({ status: 500 }))];
  const outcomes = await Promise.all([passing.send(), lasting.send().catch(({ code }) => code)]);
  expect([...outcomes, lasting.site.count()]).toEqual(["fine", "network", 3]);
});

test("a request that makes something is repeated only after a rate limit, and as late as that asks", async () => {
  const { site, send, times } = await start([{ status: 429, headers: { "retry-after": "0.7" } }, { status: 502 }]);
  await expect(send({ method: "POST", once: true })).rejects.toMatchObject({ code: "network" });
  expect(site.count()).toBe(2);
  expect(times[1] - times[0]).toBeGreaterThan(690);
});

const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();

test.each([
  [{ status: 429, headers: { "retry-after": "3600" } }, "network", "rate limit"],
  [{ status: 429, headers: { "retry-after": inAnHour } }, "network", "rate limit"],
  [{ status: 401 }, "setting", "TOKEN"],
  [{ status: 404 }, "config", "api_url"],
  [{ raw: "<html>Log in</html>" }, "setting", "cannot read"],
])("%j fails with no second try", async (reply, code, words) => {
  const { site, send } = await start([reply]);
  await expect(send()).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect(site.count()).toBe(1);
});

test("a redirect takes the token nowhere", async () => {
  const other = await start();
  const { send } = await start([{ status: 307, headers: { location: other.site.url } }]);
  await expect(send()).rejects.toMatchObject({ code: "config", message: expect.stringContaining("307") });
  expect(other.site.count()).toBe(0);
});

test("a token that cannot be a header is refused, and not quoted", async () => {
  const { send } = await start([], { authorization: "Bearer sec\nret" });
  await expect(send()).rejects.toMatchObject({ code: "setting", message: expect.not.stringContaining("sec") });
});

test.each(["before", "after"])("a comment whose connection drops %s it is saved is posted once", async (moment) => {
  const site = await startTapd();
  const url = site.add({});
  site.intercept = ({ when, operation }) =>
    when === moment && operation === "add comment" && site.count(operation) === 1 ? "drop" : undefined;
  const { tracker } = await connectTo(site);
  const id = await tracker.discussion({ issue_url: url }).put({ name: "plan", markdown: "Planned" });
  expect(site.comments(url)).toMatchObject([{ id, text: "Planned\nharness:plan" }]);
});
