import type { ChatRequest, Message, ToolCall, ToolSpec } from "./chat.js";
import type { Endpoint } from "./endpoints.js";
import { isHostedBy, PROVIDERS, type Provider } from "./providers.js";

/** Leaves out `tool_choice`, `temperature`, `strict` and `response_format`: each is refused or harmful somewhere. */
export function requestBody(endpoint: Endpoint, { messages, tools }: ChatRequest): Record<string, unknown> {
  const provider = PROVIDERS[endpoint.backend];
  const ownField = isHostedBy(provider, endpoint.baseUrl) ? provider.maxTokensField : undefined;
  const body = {
    model: endpoint.model,
    [ownField ?? "max_tokens"]: endpoint.maxTokens,
    stream_options: { include_usage: true },
    ...provider.body,
    ...endpoint.extraBody,
    stream: true,
    tools: tools.length > 0 ? tools.map(wireTool) : null,
    messages: messages.map((message) => wireMessage(message, provider)),
  };
  return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
}

function wireTool({ name, description, parameters }: ToolSpec): Record<string, unknown> {
  return { type: "function", function: { name, description, parameters } };
}

function wireMessage(message: Message, provider: Provider): Record<string, unknown> {
  const { role } = message;
  // Half a surrogate pair, left by cutting a text, is invalid JSON to strict servers.
  const content = Buffer.from(message.content).toString();
  if (role === "tool") return { role, tool_call_id: message.callId, content };
  if (role !== "assistant") return { role, content };
  return {
    role,
    content,
    reasoning_content: message.reasoning || (provider.needsReasoning ? "" : undefined),
    tool_calls: message.toolCalls.length > 0 ? message.toolCalls.map(wireCall) : undefined,
  };
}

/** Servers parse the calls in the history, so one cut-off call replayed as it came would fail every later request. */
function wireCall({ id, name, arguments: args }: ToolCall): Record<string, unknown> {
  return { id, type: "function", function: { name: name || "unnamed", arguments: isJsonObject(args) ? args : "{}" } };
}

function isJsonObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.trimStart().startsWith("{");
  } catch {
    return false;
  }
}
