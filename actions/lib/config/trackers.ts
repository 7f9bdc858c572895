import { z } from "zod";
import { positive, section, strings, variableName } from "./value-types.js";

const apiUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with https:// or http://", abort: true })
  .regex(/^[^/]*\/\/[^/@?#]+(\/[^?#]*)?$/, "must hold no password, query or fragment. Use token_env")
  .describe("The API's address. The token is sent nowhere else.");

const tokenEnv = (name: string, holds: string) => variableName.default(name).describe(`The variable with ${holds}.`);

/** A heading with nothing under it turns the tracker on, with its defaults. */
const optionalSection = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => (value === null ? {} : value), z.strictObject(shape).optional());

function itemKeys(watch: z.ZodString, places: string, requestsPerMinute: number) {
  return {
    watch: z.array(watch).default([]).describe(`The ${places} that sweeps and \`--watch\` take items from.`),
    labels: strings.default(["harness-ready"]).describe("Any of these labels starts a run on a watched item."),
    statuses: strings.default([]).describe("So does any of these statuses."),
    delivered_status: z.string().min(1).optional().describe("The status that an item gets when its work is delivered."),
    requests_per_minute: positive.default(requestsPerMinute).describe("The most that one process sends."),
  };
}

const key = z.string().regex(/^[A-Za-z][A-Za-z\d_]*$/, "must be a key, such as the ENG of ENG-12");

const trusted = (names: string, otherwise: string) =>
  strings.optional().describe(`The ${names} of those who may start and steer runs. If unset, ${otherwise}.`);

const toolName = (name: string, does: string) => z.string().min(1).default(name).describe(`The tool that ${does}.`);

export const trackerSection = section({
  local_dir: z.string().min(1).default("issues").describe("The folder of local Markdown issues."),
  github: section({
    repo: z
      .string()
      .regex(/^[^/\s]+\/[^/\s]+$/, "must be written as owner/name")
      .optional()
      .describe("`owner/name`, for `harness run`; read from the remote if unset."),
    labels: strings.min(1).default(["harness-ready"]).describe("Any of these labels starts a run."),
    active_states: z
      .array(z.enum(["open", "closed"]))
      .min(1)
      .default(["open"])
      .describe("Issues in any other state are not started, and their runs are cancelled."),
  }),
  tapd: optionalSection({
    api_url: apiUrl.default("https://api.tapd.cn"),
    token_env: tokenEnv("TAPD_TOKEN", "a personal token, or an API account as `user:password`"),
    ...itemKeys(
      z.string().regex(/^\d+$/, "must be a workspace's id, which is all digits"),
      "ids of the workspaces",
      60,
    ),
  }),
  jira: optionalSection({
    api_url: apiUrl,
    token_env: tokenEnv("JIRA_TOKEN", "`email:token`, or an OAuth token"),
    ...itemKeys(key, "keys of the projects", 300),
    trusted: trusted("account ids", "every licensed user"),
  }),
  linear: optionalSection({
    api_url: apiUrl.default("https://api.linear.app/graphql"),
    token_env: tokenEnv("LINEAR_TOKEN", "an API key, or an OAuth token as `Bearer TOKEN`"),
    ...itemKeys(key, "keys of the teams", 300),
    trusted: trusted("email addresses", "every member who is no guest"),
  }),
  iwiki: optionalSection({
    api_url: apiUrl.default("https://prod.mcp.it.woa.com/app_iwiki_mcp/mcp3"),
    token_env: tokenEnv("TAI_PAT_TOKEN", "a personal token"),
    pages: z.array(z.url()).default([]).describe("Pages that every run is given, such as the architecture."),
    requests_per_minute: positive.default(300).describe("The most that one process sends."),
    tools: section({
      read: toolName("getDocument", "reads a page"),
      metadata: toolName("metadata", "gives a page's title and space"),
      children: toolName("getSpacePageTree", "lists the pages under a page"),
      space: toolName("getSpaceInfoByKey", "finds a space by its key"),
      create: toolName("createDocument", "makes a page"),
      save: toolName("saveDocument", "replaces a page"),
      append: toolName("saveDocumentParts", "adds to a page"),
    }),
  }),
});

export type TrackerSettings = z.infer<typeof trackerSection>;

/** The variables that hold the tokens of the configured trackers. */
export function tokenVariables(settings: TrackerSettings): string[] {
  return Object.values(settings).flatMap((one) => (typeof one === "object" && "token_env" in one ? one.token_env : []));
}
