// Reads other projects' recordings as exchanges: {api, host, request, status, type, body}, or {skipped: reason}.
import { parse } from "yaml";

const API_BY_PATH = { "chat/completions": "chat", messages: "messages", responses: "responses" };
const OTHER_API = { skipped: "another API or endpoint" };

/** A cassette of pydantic-ai. One that names none of the paths is not parsed, since some hold megabytes of images. */
export function cassette(text) {
  const uris = text.match(/^ {4}uri: .*/gm) ?? [];
  if (!uris.some(apiOf)) return uris.length > 0 ? uris.map(() => OTHER_API) : [OTHER_API];
  const { interactions } = parse(text, { customTags: ["binary"], logLevel: "error", maxAliasCount: -1 });
  return interactions.map(({ request, response }) => {
    const api = request.method === "POST" && apiOf(request.uri);
    if (!api) return OTHER_API;
    return {
      api,
      host: new URL(request.uri).host,
      request: request.parsed_body ?? (typeof request.body === "string" ? JSON.parse(request.body) : request.body),
      status: response.status.code,
      type: response.headers["content-type"][0],
      body: response.parsed_body ? JSON.stringify(response.parsed_body) : String(response.body.string),
    };
  });
}

function apiOf(uri) {
  return API_BY_PATH[/\/(chat\/completions|messages|responses)(\?|$)/.exec(uri)?.[1]];
}

/** A `*.chunks.txt` of vercel/ai, which has an event on each line, and may hold several replies. */
export function chunks(text) {
  const replies = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const event = JSON.parse(line);
    if (replies.length === 0 || /^(message_stop|response\.completed)$/.test(replies.at(-1).at(-1).type))
      replies.push([]);
    replies.at(-1).push(event);
  }
  return replies.map((events) => {
    const [{ type, choices }] = events;
    const api = choices ? "chat" : { message_start: "messages", "response.created": "responses" }[type];
    if (!api) return OTHER_API;
    const frames = events.map(
      (event) => `${choices ? "" : `event: ${event.type}\n`}data: ${JSON.stringify(event)}\n\n`,
    );
    return { api, status: 200, type: "text/event-stream", body: frames.join("") + (choices ? "data: [DONE]\n\n" : "") };
  });
}
