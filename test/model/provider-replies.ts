/** Made-up replies in the shapes that real providers send. A stream's `expected` is as scripts/replay.js has it. */
import { events } from "./scripted.js";

const stream = (...chunks) => ({ status: 200, body: `${events(...chunks)}data: [DONE]\n\n` });
const opens = (index, name, args = "") => ({
  tool_calls: [{ index, type: "function", id: `c${index}-${name}`, function: { name, arguments: args } }],
});
const adds = (index, args) => ({ tool_calls: [{ index, function: { arguments: args } }] });
const usageOf = ({ prompt, completion, cached }) => ({
  prompt_tokens: prompt,
  completion_tokens: completion,
  total_tokens: prompt + completion,
  prompt_tokens_details: { cached_tokens: cached },
});

/** What is absent is null. The usage comes with the finish reason, and counts the cache in two ways. */
function deepseek(deltas, expected) {
  const chunk = (delta, finish_reason = null, usage = null) => ({
    usage,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  const { prompt, cached } = expected.usage;
  const usage = {
    ...usageOf(expected.usage),
    prompt_cache_hit_tokens: cached,
    prompt_cache_miss_tokens: prompt - cached,
  };
  const last = chunk({ reasoning_content: null, content: "" }, expected.finish_reason, usage);
  return { ...stream(...deltas.map((delta) => chunk(delta)), last), expected };
}

/** Every delta repeats the role, and only the last chunk has a `finish_reason` key. Reasoning counts as completion. */
function glm(deltas, expected) {
  const choice = (delta) => ({ index: 0, delta: { role: "assistant", ...delta } });
  const last = {
    choices: [{ ...choice({ content: "" }), finish_reason: expected.finish_reason }],
    usage: {
      ...usageOf(expected.usage),
      completion_tokens_details: { reasoning_tokens: expected.usage.completion - 2 },
    },
  };
  return { ...stream(...deltas.map((delta) => ({ choices: [choice(delta)] })), last), expected };
}

/** The model is a file's path. The usage follows the finish reason, beside timings, in a chunk with no choices. */
function llamaCpp(deltas, expected) {
  const model = "/models/tiny.gguf";
  const chunk = (delta, finish_reason = null) => ({ model, choices: [{ index: 0, delta, finish_reason }] });
  const last = {
    model,
    choices: [],
    usage: usageOf(expected.usage),
    timings: { prompt_ms: 12.5, predicted_ms: 80.25 },
  };
  return { ...stream(...deltas.map((delta) => chunk(delta)), chunk({}, expected.finish_reason), last), expected };
}

export const STREAMS = {
  "DeepSeek's reasoning beside null content, then two calls": deepseek(
    [
      { role: "assistant", reasoning_content: "", content: null },
      { reasoning_content: "Both scripts", content: null },
      { reasoning_content: " matter.", content: null },
      opens(0, "read_file"),
      adds(0, '{"path": '),
      adds(0, '"greet.sh"}'),
      opens(1, "read_file"),
      adds(1, '{"path": "ci'),
      adds(1, '.sh"}'),
    ],
    {
      content: "",
      reasoning: "Both scripts matter.",
      tool_calls: [
        { name: "read_file", arguments: '{"path": "greet.sh"}' },
        { name: "read_file", arguments: '{"path": "ci.sh"}' },
      ],
      finish_reason: "tool_calls",
      usage: { prompt: 900, completion: 70, cached: 640 },
    },
  ),
  "DeepSeek's only call, cut off inside a string": deepseek(
    [{ role: "assistant", content: "" }, opens(0, "search"), adds(0, '{"pattern"'), adds(0, ': "hul')],
    {
      content: "",
      reasoning: "",
      tool_calls: [{ name: "search", arguments: '{"pattern": "hul' }],
      finish_reason: "length",
      usage: { prompt: 700, completion: 9, cached: 128 },
    },
  ),
  "DeepSeek's whole call, then one cut off before a value": deepseek(
    [
      { role: "assistant", content: "" },
      opens(0, "search"),
      adds(0, '{"pattern": "echo"}'),
      opens(1, "read_file"),
      adds(1, '{"path": '),
    ],
    {
      content: "",
      reasoning: "",
      tool_calls: [
        { name: "search", arguments: '{"pattern": "echo"}' },
        { name: "read_file", arguments: '{"path": ' },
      ],
      finish_reason: "length",
      usage: { prompt: 800, completion: 20, cached: 512 },
    },
  ),
  "GLM's reasoning with its white space, then text and no call": glm(
    [
      { reasoning_content: "\n- One" },
      { reasoning_content: ' vowel in "hullo".\n\n' },
      { content: "A typo." },
      { content: "" },
    ],
    {
      content: "A typo.",
      reasoning: '\n- One vowel in "hullo".\n\n',
      tool_calls: [],
      finish_reason: "stop",
      usage: { prompt: 40, completion: 15, cached: 0 },
    },
  ),
  "llama.cpp's calls, whose arguments begin beside the name": llamaCpp(
    [
      { role: "assistant", content: null },
      opens(0, "where_am_i", "{"),
      adds(0, "}"),
      opens(1, "what_time", "{"),
      adds(1, "}"),
    ],
    {
      content: "",
      reasoning: "",
      tool_calls: [
        { name: "where_am_i", arguments: "{}" },
        { name: "what_time", arguments: "{}" },
      ],
      finish_reason: "tool_calls",
      usage: { prompt: 150, completion: 18, cached: 0 },
    },
  ),
};

const refusal = (status, error, advice) => ({ status, body: { error }, advice });

export const REFUSALS = {
  "DeepSeek's bad key, whose code says that the request is at fault": refusal(
    401,
    { type: "authentication_error", code: "invalid_request_error", param: null, message: "Nobody has this key." },
    "holds a valid key",
  ),
  "DeepSeek's unknown model, which is a 400 and not a 404": refusal(
    400,
    { type: "invalid_request_error", code: "invalid_request_error", param: null, message: "We serve no such model." },
    "Check agents.executor.model",
  ),
  "llama.cpp's missing flag, which is a 500 that no retry mends": refusal(
    500,
    { type: "server_error", code: 500, message: "Using tools requires --jinja." },
    "the server's own settings",
  ),
};

/** From llama.cpp, where only the type tells an overflow from another bad request. */
export const OVERFLOW = {
  status: 400,
  body: {
    error: { type: "exceed_context_size_error", code: 400, message: "No room.", n_prompt_tokens: 5000, n_ctx: 4096 },
  },
};
