import type { Api, Backend } from "../config/schema.js";
import type { Role } from "../run/protocol.js";

export interface Provider {
  /** The API that its own service speaks best. */
  api: Api;
  /** The first is the default. */
  baseUrls: readonly [string, ...string[]];
  keyEnv: string;
  modelPattern: RegExp;
  defaultModels: Record<LeadRole, string>;
  /** The context window of a model that the catalogue lacks. */
  contextTokens: number;
  /** Fields that this provider needs in every request of Chat Completions. */
  body?: Record<string, unknown>;
  /** All of its models accept `reasoning_content`. Other servers may refuse the field unless they wrote it. */
  takesReasoning?: boolean;
  /** It refuses an assistant message with no `reasoning_content`, even when the model gave none. */
  needsReasoning?: boolean;
  /** What to try when its own service refuses a key, or says that it has no balance. */
  keyAdvice?: (baseUrl: string) => string;
}

type LeadRole = Exclude<Role, "analyst" | "arbiter" | "learner">;

/** The role whose model this role uses by default. */
export function leadOf(role: Role): LeadRole {
  if (role === "arbiter") return "reviewer";
  return role === "analyst" || role === "learner" ? "planner" : role;
}

const everyRole = (model: string) => ({ planner: model, executor: model, reviewer: model });

/** A GLM key works at only one of four addresses. At the others it is refused, or is told that it has no balance. */
function glmKeyAdvice(baseUrl: string): string {
  const [home, abroad] = ["https://open.bigmodel.cn", "https://api.z.ai"];
  const [own, other] = baseUrl.startsWith(abroad) ? [abroad, home] : [home, abroad];
  const [plan, usual] = ["/api/coding/paas/v4", "/api/paas/v4"];
  const kind = baseUrl.includes(plan)
    ? `a key that is not for the Coding Plan, use ${own}${usual}`
    : `a Coding Plan key, use ${own}${plan}`;
  return `for ${kind}; for a key from ${new URL(other).host}, use ${other}${usual}`;
}

export const DEFAULT_BACKENDS: Record<LeadRole, Backend> = { planner: "glm", executor: "glm", reviewer: "deepseek" };

export const PROVIDERS: Record<Backend, Provider> = {
  glm: {
    api: "chat",
    baseUrls: ["https://open.bigmodel.cn/api/paas/v4/", "https://api.z.ai/api/paas/v4"],
    keyEnv: "GLM_API_KEY",
    modelPattern: /^glm-/i,
    defaultModels: { planner: "glm-5.2", executor: "glm-4.7", reviewer: "glm-5.2" },
    contextTokens: 128_000,
    body: { thinking: { type: "enabled", clear_thinking: false }, tool_stream: true },
    keyAdvice: glmKeyAdvice,
    takesReasoning: true,
  },
  deepseek: {
    api: "chat",
    baseUrls: ["https://api.deepseek.com/v1"],
    keyEnv: "DEEPSEEK_API_KEY",
    modelPattern: /^deepseek-/i,
    defaultModels: everyRole("deepseek-flash"),
    contextTokens: 128_000,
    takesReasoning: true,
    needsReasoning: true,
  },
  claude: {
    api: "messages",
    baseUrls: ["https://api.anthropic.com/v1/"],
    keyEnv: "ANTHROPIC_API_KEY",
    modelPattern: /^claude-/i,
    defaultModels: everyRole("claude-sonnet-5-5"),
    contextTokens: 200_000,
  },
  openai: {
    api: "responses",
    baseUrls: ["https://api.openai.com/v1"],
    keyEnv: "OPENAI_API_KEY",
    modelPattern: /^(gpt-|o\d)/i,
    defaultModels: everyRole("gpt-5.4"),
    contextTokens: 128_000,
  },
  gemini: {
    api: "chat",
    baseUrls: ["https://generativelanguage.googleapis.com/v1beta/openai"],
    keyEnv: "GEMINI_API_KEY",
    modelPattern: /^gemini-/i,
    defaultModels: everyRole("gemini-3.5-flash"),
    contextTokens: 1_000_000,
  },
  openrouter: {
    api: "chat",
    baseUrls: ["https://openrouter.ai/api/v1"],
    keyEnv: "OPENROUTER_API_KEY",
    modelPattern: /^[\w.-]+\//,
    defaultModels: { planner: "z-ai/glm-5.2", executor: "z-ai/glm-4.7", reviewer: "z-ai/glm-5.2" },
    contextTokens: 128_000,
  },
};

/** Azure's OpenAI service has an address of its own for each customer, who may put a gateway before it. */
export function isAzure(url: string): boolean {
  return /\.azure\.(com|us|cn)$/.test(new URL(url).hostname) || /\/openai\/deployments\/|[?&]api-version=/.test(url);
}

/** Whether the URL is the provider's own service, and not a proxy or a local server. */
export function isHostedBy(provider: Provider, url: string): boolean {
  return provider.baseUrls.some((own) => new URL(own).origin === new URL(url).origin);
}
