import type { Backend } from "../config/schema.js";
import type { Role } from "../run/protocol.js";

/** USD per million tokens. */
export interface Price {
  input: number;
  cached?: number;
  output: number;
}

export interface Provider {
  /** The API that it speaks: a key of `PROTOCOLS` in client.ts. */
  protocol: "chat";
  /** The first is the default. */
  baseUrls: readonly [string, ...string[]];
  keyEnv: string;
  modelPattern: RegExp;
  defaultModels: Record<LeadRole, string>;
  /** The context window of a model that is not in `models`. */
  contextTokens: number;
  models: ReadonlyMap<string, { contextTokens: number; price: Price }>;
  /** Fields that this provider needs in every request. */
  body?: Record<string, unknown>;
  /** All of its models accept `reasoning_content`. Other servers may refuse the field unless they wrote it. */
  takesReasoning?: boolean;
  /** It refuses an assistant message with no `reasoning_content`, even when the model gave none. */
  needsReasoning?: boolean;
  /** The name that the provider's own service uses for `max_tokens`. */
  maxTokensField?: string;
}

type LeadRole = Exclude<Role, "analyst" | "arbiter" | "learner">;

/** The role whose model this role uses by default. */
export function leadOf(role: Role): LeadRole {
  if (role === "arbiter") return "reviewer";
  return role === "analyst" || role === "learner" ? "planner" : role;
}

const everyRole = (model: string) => ({ planner: model, executor: model, reviewer: model });
const deepseekFlash = { contextTokens: 1_000_000, price: { input: 0.3, cached: 0.006, output: 1.2 } };

export const DEFAULT_BACKENDS: Record<LeadRole, Backend> = { planner: "glm", executor: "glm", reviewer: "deepseek" };

export const PROVIDERS: Record<Backend, Provider> = {
  glm: {
    protocol: "chat",
    baseUrls: ["https://open.bigmodel.cn/api/paas/v4/", "https://api.z.ai/api/paas/v4"],
    keyEnv: "GLM_API_KEY",
    modelPattern: /^glm-/i,
    defaultModels: { planner: "glm-5.2", executor: "glm-4.7", reviewer: "glm-5.2" },
    contextTokens: 128_000,
    models: new Map([
      ["glm-5.2", { contextTokens: 1_000_000, price: { input: 1.4, cached: 0.26, output: 4.4 } }],
      ["glm-4.7", { contextTokens: 200_000, price: { input: 0.6, cached: 0.11, output: 2.2 } }],
    ]),
    body: { thinking: { type: "enabled", clear_thinking: false }, tool_stream: true },
    takesReasoning: true,
  },
  deepseek: {
    protocol: "chat",
    baseUrls: ["https://api.deepseek.com/v1"],
    keyEnv: "DEEPSEEK_API_KEY",
    modelPattern: /^deepseek-/i,
    defaultModels: everyRole("deepseek-v4-flash"),
    contextTokens: 128_000,
    models: new Map([
      ["deepseek-v4-flash", deepseekFlash],
      ["deepseek-flash", deepseekFlash],
    ]),
    takesReasoning: true,
    needsReasoning: true,
  },
  claude: {
    protocol: "chat",
    baseUrls: ["https://api.anthropic.com/v1/"],
    keyEnv: "ANTHROPIC_API_KEY",
    modelPattern: /^claude-/i,
    defaultModels: everyRole("claude-sonnet-4-6"),
    contextTokens: 200_000,
    models: new Map([["claude-sonnet-4-6", { contextTokens: 200_000, price: { input: 3, output: 15 } }]]),
  },
  openai: {
    protocol: "chat",
    baseUrls: ["https://api.openai.com/v1"],
    keyEnv: "OPENAI_API_KEY",
    modelPattern: /^(gpt-|o\d)/i,
    defaultModels: everyRole("gpt-5.4"),
    contextTokens: 128_000,
    models: new Map([["gpt-5.4", { contextTokens: 272_000, price: { input: 2.5, cached: 0.25, output: 15 } }]]),
    maxTokensField: "max_completion_tokens",
  },
};

/** Whether the URL is the provider's own service, and not a proxy or a local server. */
export function isHostedBy(provider: Provider, url: string): boolean {
  return provider.baseUrls.some((own) => new URL(own).origin === new URL(url).origin);
}
