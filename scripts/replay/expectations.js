// What a recording says, worked out with none of the adapters' code, so that a fault there cannot hide itself.

const list = (value) => [value ?? []].flat();
const ofType = (parts, type) => list(parts).filter((part) => part.type === type);
const join = (parts, read) => parts.map((part) => read(part) ?? "").join("");
const textOf = (content) => (typeof content === "string" ? content : join(ofType(content, "text"), (p) => p.text));
const pick = (object, ...keys) =>
  Object.fromEntries(keys.filter((key) => object[key]).map((key) => [key, object[key]]));

/** Arguments are compared as values, since a client may space its JSON differently. */
export function callOf(id, name, args) {
  try {
    return { id, name, input: typeof args === "string" ? JSON.parse(args || "{}") : (args ?? {}) };
  } catch {
    return { id, name, input: args };
  }
}

function chatReply(events) {
  if (!events.some(({ choices }) => choices)) return { action: "stop" };
  const deltas = events.flatMap(({ choices }) => list(choices?.[0]?.delta ?? choices?.[0]?.message));
  const calls = [];
  for (const { id, index, function: piece } of deltas.flatMap((delta) => list(delta.tool_calls))) {
    if (piece?.name) calls.push({ id, index, name: piece.name, args: "" });
    calls.findLast((call) => call.index === index).args += piece?.arguments ?? "";
  }
  const usage = events.map((event) => event.usage ?? event.x_groq?.usage).findLast((each) => each?.prompt_tokens);
  return {
    content: join(deltas, (delta) => textOf(delta.content) + (delta.refusal ?? "")),
    calls: calls.map(({ id, name, args }) => callOf(id, name, args)),
    usage: usage && {
      prompt: usage.prompt_tokens,
      completion: Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens),
      cached: usage.prompt_tokens_details?.cached_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens ?? 0,
    },
  };
}

function messagesReply(events) {
  if (new Set(ofType(events, "message_start").map(({ message }) => message.id)).size > 1) return { action: "retry" };
  const whole = events[0].message ?? events[0];
  if ([whole, ...events.map((event) => event.delta)].some((each) => each?.stop_reason === "refusal"))
    return { action: "stop" };
  const streamed = ofType(events, "content_block_start").map(({ index, content_block: block }) => {
    const deltas = ofType(events, "content_block_delta").filter((event) => event.index === index);
    const [text, json] = ["text", "partial_json"].map((field) => join(deltas, ({ delta }) => delta[field]));
    return { ...block, text: block.text + text, input: json || block.input };
  });
  const blocks = [...list(whole.content), ...streamed];
  const usages = [whole, ...events].flatMap((event) => list(event.usage));
  const count = (field) => usages.findLast((usage) => usage[field] != null)?.[field] ?? 0;
  const cached = count("cache_read_input_tokens");
  const prompt = count("input_tokens") + cached + count("cache_creation_input_tokens");
  return {
    content: textOf(blocks),
    calls: ofType(blocks, "tool_use").map(({ id, name, input }) => callOf(id, name, input)),
    usage: prompt > 0 ? { prompt, completion: count("output_tokens"), cached } : undefined,
  };
}

/** It is read from the stream's last event, whereas the client gathers the items one by one. */
function responsesReply(events) {
  const { output, usage, status } = events.at(-1).response ?? events.at(-1);
  if (!["completed", "incomplete"].includes(status)) return { skipped: "a reply that is fetched later" };
  const parts = ofType(output, "message").flatMap((message) => message.content);
  return {
    content: join(parts, (part) => part.text ?? part.refusal),
    calls: ofType(output, "function_call").map((call) => callOf(call.call_id, call.name, call.arguments)),
    usage: usage?.input_tokens
      ? {
          prompt: usage.input_tokens,
          completion: usage.output_tokens,
          cached: usage.input_tokens_details?.cached_tokens ?? 0,
        }
      : undefined,
  };
}

function actionFor(status, error) {
  const said = JSON.stringify(error);
  // A model that wrote a bad call may write a good one when it is asked again.
  if (said.includes("tool_use_failed")) return "retry";
  if (/context_length_exceeded|prompt is too long/.test(said)) return "shrink";
  if (said.includes("insufficient_quota")) return "stop";
  const code = status === 200 ? Number(error.status_code ?? error.code) : status;
  return code >= 400 && code < 500 && code !== 429 ? "stop" : "retry";
}

/** Gives {content, calls, usage}, or {action} for an error, or {skipped}. */
export function expectedReply({ api, status, type, body }) {
  if (status !== 200) return { action: actionFor(status, body) };
  if (!/json|event-stream/.test(type)) return { action: "stop" };
  const lines = type.includes("json") ? [body] : (body.match(/(?<=^data: ?)\{.*/gm) ?? []);
  const events = lines.map((line) => JSON.parse(line));
  const error = events.map((event) => event.error ?? event.response?.error).find(Boolean);
  if (error) return { action: actionFor(status, error) };
  return { chat: chatReply, messages: messagesReply, responses: responsesReply }[api](events);
}

/** The cassettes' typographic marks were made plain in some places and not in others. */
const words = (text) => text.replace(/[^\p{L}\p{N}]+/gu, " ").trim();

const PARTS = {
  chat: (message) => [
    {
      ...pick(message, "reasoning", "reasoning_content", "extra_content"),
      reasoning_details: list(message.reasoning_details).map((detail) =>
        pick(detail, "type", "id", "format", "text", "summary", "signature", "data"),
      ),
      thinking: join(ofType(message.content, "thinking"), (part) => textOf(part.thinking)),
      text: words(textOf(message.content)),
    },
    ...list(message.tool_calls).map(({ id, function: call, ...rest }) => ({
      ...callOf(id, call.name, call.arguments),
      ...pick(rest, "extra_content"),
    })),
  ],
  messages: ({ content }) =>
    list(content).map((block) => ({
      ...pick(block, "type", "thinking", "signature", "data", "id", "name", "input"),
      text: words(block.text ?? ""),
    })),
  responses: (item) => [
    {
      type: item.type ?? "message",
      ...pick(item, "encrypted_content", "phase"),
      ...(item.call_id && callOf(item.call_id, item.name, item.arguments)),
      summary: join(list(item.summary), (part) => part.text),
      text: words(join(list(item.content), (part) => part.text ?? part)),
    },
  ],
};

export const historyOf = (request) => list(request.messages ?? request.input);

/** The model's turn that starts at `from` in a request's history, reduced to what a provider checks. */
export function turnAt(api, request, from) {
  const rest = historyOf(request).slice(from);
  const end = rest.findIndex(({ role, type }) => (role ? role !== "assistant" : /_output$/.test(type)));
  const parts = (end < 0 ? rest : rest.slice(0, end)).flatMap(PARTS[api]);
  return parts.filter(({ type, text }) => type !== "message" || text);
}

/** Whether the recorded client changed the reply's text or ids, as when it moves reasoning into <think> tags. */
export function isRewritten(turn, { content, calls }) {
  const said = join(turn, ({ type, text }) => (type === "reasoning" ? "" : text));
  const ids = turn.filter(({ name }) => name).map(({ id }) => id);
  return (
    said.replaceAll(" ", "") !== words(content).replaceAll(" ", "") || String(ids) !== String(calls.map(({ id }) => id))
  );
}
