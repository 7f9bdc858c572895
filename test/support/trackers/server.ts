/**
 * What the stand-ins for TAPD, Jira, Linear and iWiki share: a server on 127.0.0.1 that closes when the test ends.
 *
 *   const server = await serve(route);
 *
 * `route({ method, url, headers, body })` returns `{ operation, answer }`. `answer()` has the request's effect, and returns
 * `{ status = 200, headers, body }` or, for bytes or text, `{ raw }`. Adding a comment is the operation "add comment".
 *
 * Looking  url; requests [{ operation, method, url, headers, body }]; count(operation?)
 * Faults   intercept = async ({ when: "before" | "after", ...request }) => outcome   runs around each request.
 *          The outcome is nothing (go on), "drop" (close the connection) or a reply. After it, the effect has happened.
 *
 * Each tracker's stand-in adds to that server the means to act on it as a person. `by` is `owner` unless given.
 *
 * Where    name, config (its section of `tracker`), env (its token), place (for `watch`), owner, stranger
 * People   add({ title, body, label, priority, by }) -> the item's URL; edit(url, { title, body, by }); label / unlabel(url, { by })
 *          close(url); remove(url); say(url, text, { by }); attach(url, png)
 * Looking  comments(url) -> [{ text, raw }], as a reader sees each and as it is stored; status(url)
 *          reviewStatus: a status that an open item can be moved to
 */
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export async function serve(route) {
  const site = { requests: [], intercept: undefined, url: "" };
  site.count = (operation) => site.requests.filter((one) => !operation || one.operation === operation).length;

  async function reply(incoming) {
    const { method, headers } = incoming;
    const content = await text(incoming);
    const body = content && headers["content-type"]?.includes("json") ? JSON.parse(content) : content;
    const request = { method, url: new URL(incoming.url, site.url), headers, body };
    const { operation, answer } = route(request);
    site.requests.push({ operation, ...request });
    const intercepted = (when) => site.intercept?.({ when, operation, ...request });
    const refusal = await intercepted("before");
    if (refusal) return refusal;
    const answered = await answer();
    return (await intercepted("after")) ?? answered;
  }

  const errors = [];
  const server = createServer(async (incoming, response) => {
    const outcome = await reply(incoming).catch((error) => void (incoming.complete && errors.push(error)));
    if (outcome === undefined || outcome === "drop") return response.destroy();
    const { status = 200, headers, body, raw } = outcome;
    response.writeHead(status, { ...(body !== undefined && { "content-type": "application/json" }), ...headers });
    response.end(raw ?? JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
  });
  return site;
}
