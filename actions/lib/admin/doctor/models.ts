import { z } from "zod";
import { readCalls } from "../../agent/calls.js";
import { toolSchema } from "../../agent/tools/tool.js";
import type { Config } from "../../config/schema.js";
import type { Message } from "../../model/chat.js";
import { createModel } from "../../model/client.js";
import { userOf, type Endpoint } from "../../model/endpoints.js";
import type { Host } from "../../runtime/host.js";
import { requireModels } from "../../runtime/settings.js";
import { failed, failedBy, passed, type ProbeResult } from "./diagnosis.js";

const TIMEOUT_MS = 120_000;
/** A run waits minutes for a provider to come back, but a person is watching the doctor, so it retries quickly. */
const BACKOFF = { firstMs: 100, maxMs: 500 };

const schema = z.object({ word: z.string() });
const ECHO = { name: "echo", description: "Repeats a word.", parameters: toolSchema(schema) };
const OPENING: Message = { role: "user", content: 'Call the tool echo with the word "ready". Then say "done".' };

async function probe(endpoint: Endpoint, users: string, stop: AbortSignal): Promise<ProbeResult> {
  const { model, baseUrl, section } = endpoint;
  const who = `${model} at ${new URL(baseUrl).host} (${users})`;
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const client = createModel({ ...endpoint, backoff: BACKOFF });
  const ask = (messages: Message[]) =>
    client.chat({ messages, tools: [ECHO], signal: AbortSignal.any([stop, timeout]) });
  try {
    const reply = await ask([OPENING]);
    if (reply.kind === "overflow") {
      return failed(
        `${who} finds one sentence too long (${reply.said}).`,
        `Lower ${section}.max_tokens, or give the server more context.`,
      );
    }
    const calls = readCalls(reply, [{ ...ECHO, schema }]);
    if (calls.some(({ problem }) => problem === null)) {
      // A provider that wants its reasoning back refuses only the second request.
      const results = calls.map(({ id }): Message => ({ role: "tool", callId: id, content: "ready" }));
      await ask([OPENING, { ...reply, role: "assistant", toolCalls: calls }, ...results]);
      return passed(`${who} called a tool, and took its result.`);
    }
    if (reply.finishReason === "length") {
      return failed(`${who} was cut off before it called a tool.`, `Raise ${section}.max_tokens.`);
    }
    const fix = `Set ${section}.model to one that calls tools, or switch tool calls on at the server.`;
    return {
      ...failed(`${who} answered without a usable tool call.`, fix),
      output: reply.content.trim().slice(0, 300) || undefined,
    };
  } catch (error) {
    if (!timeout.aborted) return failedBy(error);
    return failed(`${who} did not answer in ${TIMEOUT_MS / 1000} s.`, `Check the server and ${section}.base_url.`);
  }
}

/**
 * Reports models that cannot be set up. If no key is set at all, one line of the error says enough. Otherwise each of
 * its lines is a separate fault, and all are shown.
 */
function unresolved(error: unknown): ProbeResult {
  const result = failedBy(error, "Set the key where Harness runs, or correct `agents` in the config.");
  const [noKey] = /^No model key is set.*/.exec(result.detail) ?? [];
  const fix = "In a terminal, export one. For the runner, run `gh secret set NAME` and pass it in the workflow.";
  return noKey ? failed(noKey, fix) : result;
}

/** One conversation of two turns for each different request that the roles and their fallbacks would send. */
export async function checkModels(
  host: Pick<Host, "machine" | "secrets" | "signal">,
  config: Config,
): Promise<ProbeResult[]> {
  let resolved;
  try {
    resolved = requireModels(host, config);
  } catch (error) {
    return [unresolved(error)];
  }
  const groups = new Map<string, { endpoint: Endpoint; users: string[] }>();
  for (const endpoint of resolved.all) {
    const { role, backend, api, effort, baseUrl, model, apiKey, headers, extraBody, maxTokens } = endpoint;
    if (role === "analyst" && !config.agents.analyst.enabled) continue;
    const key = JSON.stringify([backend, api, effort, baseUrl, model, apiKey, headers, extraBody, maxTokens]);
    const group = groups.get(key) ?? { endpoint, users: [] };
    group.users.push(userOf(endpoint));
    groups.set(key, group);
  }
  return Promise.all([...groups.values()].map(({ endpoint, users }) => probe(endpoint, users.join(", "), host.signal)));
}
