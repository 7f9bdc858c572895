import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const ROLE_BY_TOOL = {
  submit_analysis: "analyst",
  submit_plan: "planner",
  submit_report: "executor",
  submit_review: "reviewer",
  submit_amendment: "arbiter",
  submit_lessons: "learner",
  submit_commands: "repairer",
  submit_profile: "profiler",
};

/**
 * A scripted Chat Completions server on loopback. `respond(request)` answers with one of:
 * - `{calls: [{name, args}], content, reasoning, finish, usage}`, all optional, which is streamed;
 * - `{status, headers, body}`, which is sent as it is;
 * - a function, which is given the raw response.
 */
export async function startModel(respond) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    try {
      const request = describeRequest(await text(incoming), incoming.headers);
      requests.push(request);
      const answer = (await respond(request)) ?? {};
      if (typeof answer === "function") await answer(response);
      else if (answer.status) send(response, answer);
      else stream(response, request, answer);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else send(response, { status: 400, body: { error: { message: error.message } } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function describeRequest(wire, headers) {
  const body = JSON.parse(wire);
  const { model, messages, tools = [] } = body;
  const role = tools.map((tool) => ROLE_BY_TOOL[tool.function.name]).find(Boolean);
  const turn = messages.filter((message) => message.role === "assistant").length;
  return { role, model, messages, tools, body, wire, headers, turn };
}

function send(response, { status, headers, body = "" }) {
  const content = asText(body);
  const type = content.startsWith("data:") ? "text/event-stream" : "application/json";
  response.setHeader("content-type", type);
  response.writeHead(status, headers).end(content);
}

function stream(response, request, { calls = [], content = "", reasoning = "", finish, usage }) {
  const event = (fields) => {
    const chunk = { id: "chatcmpl-scripted", object: "chat.completion.chunk", model: request.model, ...fields };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  const delta = (fields, reason = null) => event({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  delta({ role: "assistant" });
  for (const fragment of fragments(reasoning)) delta({ reasoning_content: fragment });
  for (const fragment of fragments(content)) delta({ content: fragment });
  for (const [index, { name, args = {}, id = `call_${request.turn}_${index}` }] of calls.entries()) {
    delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
    for (const fragment of fragments(asText(args))) {
      delta({ tool_calls: [{ index, function: { arguments: fragment } }] });
    }
  }
  delta({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop"));
  event({
    choices: [],
    usage: usage ?? { prompt_tokens: tokensIn(request.body), completion_tokens: tokensIn([reasoning, content, calls]) },
  });
  response.end("data: [DONE]\n\n");
}

function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function fragments(whole) {
  const size = Math.max(8, Math.ceil(whole.length / 16));
  return whole.match(new RegExp(`.{1,${size}}`, "gsu")) ?? [];
}

function tokensIn(value) {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);
}
