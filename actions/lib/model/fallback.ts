import { Failure } from "../base/failure.js";
import { bytesOf, type ChatModel, type ChatRequest } from "./chat.js";
import { createModel } from "./client.js";
import type { Endpoint } from "./endpoints.js";
import { isProviderDown } from "./faults.js";

/** Overestimates the tokens, since some servers silently cut a prompt that is too long. */
const CAUTIOUS_BYTES_PER_TOKEN = 3;

interface Outages {
  /** The models that stopped answering. Conversations share the set, so that each need not wait to find out. */
  down: Set<string>;
  /** Called whenever the fallback has replied. */
  tell: (notice: string) => void;
}

/** The model for one conversation: the role's own model until it stays down, and then the fallback. */
export function withFallback(own: Endpoint, fallback: Endpoint, { down, tell }: Outages): ChatModel {
  // The fallback is a peer of the model that has failed this work. It would use up the rounds, so an outage is waited out.
  if (own.standIn === "escalate") return createModel(own);
  const address = `${own.model} at ${own.baseUrl}`;
  const current = () => (down.has(address) ? fallback : own);

  async function ask(endpoint: Endpoint, request: ChatRequest): ReturnType<ChatModel["chat"]> {
    const answer = await createModel(endpoint).chat(request);
    if (answer.kind === "reply" && endpoint === fallback) {
      tell(`The ${own.role}'s model, ${own.model}, stopped answering, so its fallback, ${fallback.model}, took over.`);
    }
    return answer;
  }

  async function handOver(next: Endpoint, request: ChatRequest, outage: Failure): ReturnType<ChatModel["chat"]> {
    const giveUp = (why: string) => new Failure("provider_down", `${outage.message} ${why}`);
    if (!fits(next, openingOf(request))) {
      throw giveUp(`${next.model} cannot take over: the opening message is too long for its context.`);
    }
    if (next === fallback) down.add(address);
    else down.delete(address);
    if (!fits(next, request)) return { kind: "overflow" };
    return ask(next, request).catch((error: unknown) => {
      throw isProviderDown(error) ? giveUp(error.message) : error;
    });
  }

  return {
    get name() {
      return current().model;
    },
    get promptTokens() {
      return createModel(current()).promptTokens;
    },
    get seesImages() {
      return current().seesImages;
    },
    chat(request) {
      const first = current();
      return ask(first, request).catch((error: unknown) => {
        if (!isProviderDown(error)) throw error;
        // By the time that the fallback goes down, the role's own model may be back.
        return handOver(first === own ? fallback : own, request, error);
      });
    },
  };
}

/** The part of a request that no compaction can shorten. */
function openingOf({ messages, tools }: ChatRequest): ChatRequest {
  const firstReply = messages.findIndex(({ role }) => role === "assistant");
  return { messages: firstReply === -1 ? messages : messages.slice(0, firstReply), tools };
}

function fits(endpoint: Endpoint, { messages, tools }: ChatRequest): boolean {
  const bytes = bytesOf([messages, tools]);
  return bytes / CAUTIOUS_BYTES_PER_TOKEN <= createModel(endpoint).promptTokens;
}
