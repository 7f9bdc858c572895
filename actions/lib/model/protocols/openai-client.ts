import type { Endpoint } from "../endpoints.js";
import { isAzure } from "../providers.js";
import type { ClientOptions } from "./protocol.js";

export async function openaiClient(options: ClientOptions) {
  const { OpenAI } = await import("openai");
  return new OpenAI(options);
}

export function openaiHeaders({ apiKey, baseUrl }: Endpoint): Record<string, string | undefined> {
  return { authorization: apiKey && `Bearer ${apiKey}`, "api-key": isAzure(baseUrl) ? apiKey : undefined };
}
