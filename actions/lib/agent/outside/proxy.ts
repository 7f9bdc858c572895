import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Echo, Message, Reply } from "../../model/chat.js";
import type { AgentContext } from "../context.js";
import { HttpRefusal, readRequest, sendKeepAlive, sendRefusal, sendReply, type ProxyRequest } from "./proxy-wire.js";
import pLimit from "p-limit";

const OVERFLOW = "The messages pass the model's maximum context length. Shorten them, and ask again.";

export class CallsUsedUp extends Error {}

export interface ModelProxy {
  port: number;
  url: string;
  /** The program's API key. It is worth nothing once the proxy is closed. */
  token: string;
  /** Aborts when no further call will be served: with the observer's or the provider's error, or `CallsUsedUp`. */
  signal: AbortSignal;
  close(): Promise<void>;
}

type Caller = Pick<AgentContext, "model" | "observer" | "secrets" | "signal">;

function firstOf(messages: Message[], role: Message["role"]): string {
  return messages.find((message) => message.role === role)?.content ?? "";
}

/** A digest of the messages before each one, and then of them all. */
function prefixDigests(messages: Message[]): string[] {
  const hash = createHash("sha256");
  const soFar = () => hash.copy().digest("hex");
  const digests = [soFar()];
  for (const message of messages) {
    hash.update(JSON.stringify(message));
    digests.push(soFar());
  }
  return digests;
}

/** What the provider wants back with each reply. The program knows nothing of it, so it is found again by a call's id. */
class Echoes {
  private readonly byCall = new Map<string, { echo: Echo; prefix: string }>();

  keep(asked: Message[], { toolCalls: [first], echo }: Reply): void {
    if (first && echo) this.byCall.set(first.id, { echo, prefix: prefixDigests(asked).at(-1)! });
  }

  restore(messages: Message[]): Message[] {
    const prefixes = this.byCall.size > 0 ? prefixDigests(messages) : [];
    return messages.map((message, index) => {
      const kept = message.role === "assistant" && this.byCall.get(message.toolCalls[0]?.id ?? "");
      return kept ? { ...message, echo: { ...kept.echo, isDisplaced: kept.prefix !== prefixes[index] } } : message;
    });
  }
}

/** Serves Chat Completions on loopback, so that another process can use the model without holding its key. */
export async function startProxy(caller: Caller, maxCalls: number): Promise<ModelProxy> {
  const { model, observer, secrets } = caller;
  const token = `harness-${randomBytes(24).toString("hex")}`;
  const controller = new AbortController();
  const signal = AbortSignal.any([caller.signal, controller.signal]);
  // One call at a time: concurrent calls would all pass the budget check before any of them was counted.
  const oneAtATime = pLimit(1);
  const echoes = new Echoes();
  let calls = 0;

  async function relay(request: ProxyRequest, response: ServerResponse): Promise<void> {
    signal.throwIfAborted();
    if (response.destroyed) return;
    if (calls === maxCalls) throw new CallsUsedUp();
    observer.beforeCall();
    calls += 1;

    const { messages, tools } = secrets.redactAll(request);
    if (calls === 1) {
      observer.record({ type: "opening", system: firstOf(messages, "system"), user: firstOf(messages, "user") });
    }
    const onProgress = () => {
      observer.progress();
      if (request.stream) sendKeepAlive(response);
    };
    const answer = await model.chat({ messages: echoes.restore(messages), tools: tools ?? [], signal, onProgress });
    if (answer.kind === "overflow") throw new HttpRefusal(400, "context_length_exceeded", OVERFLOW);
    echoes.keep(messages, answer);
    const reply = secrets.redactAll({ ...answer, echo: undefined });
    observer.record({ type: "reply", reply });
    sendReply(response, request, reply);
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = (error: unknown) =>
      error instanceof HttpRefusal ? sendRefusal(response, error) : controller.abort(error);
    try {
      const request = await readRequest(incoming, token);
      await oneAtATime(() => relay(request, response).catch(fail));
    } catch (error) {
      incoming.resume();
      fail(error);
    }
  }

  // No idle timeout, since a program may run a long command between two calls on one connection.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => void serve(incoming, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  return {
    port,
    url: `http://127.0.0.1:${port}/v1`,
    token,
    signal,
    async close() {
      controller.abort(new Error("The model proxy was closed."));
      server.close().closeAllConnections();
      await Promise.all([once(server, "close"), oneAtATime(() => {})]);
    },
  };
}
