import { z } from "zod";
import { command, headers, milliseconds, section, strings, variableName } from "./value-types.js";

/** Providers refuse a longer tool name. */
const LONGEST_TOOL_NAME = 64;

/**
 * The name under which a model sees an MCP server's tool. Server names have no underscore, so tools of two servers
 * never collide.
 */
export function offeredName(server: string, tool: string): string {
  return `mcp_${server}_${tool.toLowerCase().replace(/[^\w-]/g, "_")}`.slice(0, LONGEST_TOOL_NAME);
}

const SECRET_NAME = /(authorization|cookie|credentials?|key|password|secret|token)$/i;

function holdsSecret({ username, password, searchParams }: URL): boolean {
  return username !== "" || password !== "" || [...searchParams.keys()].some((name) => SECRET_NAME.test(name));
}

/** The keys that only a stdio server, or only an HTTP server, may have. */
const KEYS_OF = { command: ["args", "env", "secrets"], url: ["token_env", "headers", "secret_headers"] } as const;

const toolsOf = (role: string) => strings.default([]).describe(`The server's tools that ${role} may call.`);

const serverKeys = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z][a-z\d-]{0,23}$/, "must be at most 24 small letters, digits and hyphens, such as wiki")
    .describe("What agents and messages call the server."),
  command: command.min(1).optional().describe("The program of a stdio server. It runs outside the sandbox."),
  args: z.array(z.string()).default([]).describe("Arguments for `command`, one word each."),
  env: z.record(variableName, z.string()).default({}).describe("Variables for `command` that are not secret."),
  secrets: z.array(variableName).default([]).describe("Names of secret variables that `command` is given."),
  url: z
    .url({ protocol: /^https?$/, error: "must be a URL that starts with https:// or http://", abort: true })
    .refine((url) => !holdsSecret(new URL(url)), "must hold no password or key. Use token_env or secret_headers")
    .optional()
    .describe("The endpoint of a Streamable HTTP server."),
  token_env: variableName.optional().describe("The variable that holds the bearer token for `url`."),
  headers: headers.default({}).describe("Headers for `url` that are not secret."),
  secret_headers: z
    .record(headers.keyType, variableName)
    .default({})
    .describe("Headers for `url`, each with the name of the variable that holds its value."),
  tools: section({
    analyst: toolsOf("the analyst"),
    planner: toolsOf("the planner"),
    executor: toolsOf("the executor and the fixer"),
    reviewer: toolsOf("reviewers"),
    arbiter: toolsOf("the arbiter"),
    learner: toolsOf("the learner"),
  }),
  timeout_ms: milliseconds.default(60_000).describe("The time limit of starting the server, and of each call."),
});

export type McpServerConfig = z.infer<typeof serverKeys>;

/** Yields the path of each faulty key, with its problem. */
function* problemsOf(server: McpServerConfig): Generator<[PropertyKey[], string]> {
  if ((server.command === undefined) === (server.url === undefined)) {
    yield [[], "must have either `command` or `url`"];
    return;
  }
  const other = server.url === undefined ? "url" : "command";
  for (const key of KEYS_OF[other]) {
    if (Object.keys(server[key] ?? {}).length > 0) yield [[key], `is only for a server with \`${other}\`. Remove it`];
  }
  const secretAlternatives = [
    ["env", "secrets"],
    ["headers", "token_env or secret_headers"],
  ] as const;
  for (const [key, alternative] of secretAlternatives) {
    for (const name of Object.keys(server[key]).filter((each) => SECRET_NAME.test(each))) {
      yield [[key, name], `looks like a secret. Keep it in a variable, and name that in ${alternative}`];
    }
  }

  const tools = [...new Set(Object.values(server.tools).flat())];
  if (tools.length === 0) yield [["tools"], "must give a role a tool, such as `planner: [search]`"];
  for (const tool of tools) {
    const first = tools.find((each) => offeredName(server.name, each) === offeredName(server.name, tool));
    if (first !== tool) yield [["tools"], `has ${first} and ${tool}, which a model could not tell apart. Keep one`];
  }
}

export const mcpSection = section({
  servers: z
    .array(serverKeys)
    .superRefine((servers, context) => {
      const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: "custom", path, message });
      for (const [index, server] of servers.entries()) {
        for (const [path, message] of problemsOf(server)) refuse([index, ...path], message);
        if (servers.slice(0, index).some(({ name }) => name === server.name)) {
          refuse([index, "name"], "is the name of an earlier server. Rename one");
        }
      }
    })
    .default([])
    .describe("MCP servers that lend tools to agents."),
});

export function secretNamesOf({ secrets, token_env, secret_headers }: McpServerConfig): string[] {
  return [...secrets, ...(token_env === undefined ? [] : [token_env]), ...Object.values(secret_headers)];
}
