import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import { isUnset } from "../model/backend.js";
import { leadOf } from "../model/providers.js";
import type { Role } from "../run/protocol.js";
import { frontMatterError } from "./guidance-file.js";
import { promptText } from "./prompt-text.js";

/** A repository's own prompt file for a role. */
export interface RoleOverride {
  path: string;
  frontMatter: unknown;
  text: string;
}

const rules = z.array(z.string().min(1)).default([]);

const frontMatterSchema = z.strictObject({
  tools: z.array(z.string().min(1)),
  permissions: z.strictObject({ allow: rules, deny: rules, unlisted: z.enum(["sandboxed", "deny"]) }),
});

export interface AgentDefinition extends z.infer<typeof frontMatterSchema> {
  role: Role;
  prompt: string;
  /** Whether its messages and tool results should spell out each next step. */
  smallModel: boolean;
}

/** Reads `agents/<role>.md`, applies the repository's override, and adds the config's `allow` and `deny` rules. */
export async function loadAgent(
  packageRoot: string,
  config: Config,
  role: Role,
  override?: RoleOverride,
): Promise<AgentDefinition> {
  const builtIn = await builtInAgent(packageRoot, config, role);
  const { permissions, ...agent } = override ? overridden(builtIn, override) : builtIn;
  const allow = [...permissions.allow, ...config.agents[role].allow];
  const deny = [...permissions.deny, ...config.agents[role].deny];
  const unlisted = mayExperiment(config, role) ? permissions.unlisted : "deny";
  return { ...agent, permissions: { allow, deny, unlisted } };
}

function mayExperiment({ agents }: Config, role: Role): boolean {
  if (role === "arbiter") return agents.arbiter.experiments ?? agents.reviewer.experiments;
  return role === "executor" || role === "learner" || agents[role].experiments;
}

/** An agent with a prompt of its own, and the model and `deny` rules of a role. */
async function agentUnder(role: Role, name: string, packageRoot: string, config: Config): Promise<AgentDefinition> {
  const { permissions, ...agent } = await builtInAgent(packageRoot, config, role, name);
  return { ...agent, permissions: { ...permissions, deny: [...permissions.deny, ...config.agents[role].deny] } };
}

/** The agent that proposes setup and CI commands. */
export const repairerAgent = (packageRoot: string, config: Config) =>
  agentUnder("planner", "repairer", packageRoot, config);

/** The agent that drafts a profile. */
export const profilerAgent = (packageRoot: string, config: Config) =>
  agentUnder("learner", "profiler", packageRoot, config);

function parseDefinition(text: string): Omit<AgentDefinition, "role" | "smallModel"> {
  const [, frontMatter, prompt] = /^\uFEFF?---\n(.*?)\n---\n(.+)$/s.exec(text.replaceAll("\r\n", "\n")) ?? [];
  if (!frontMatter || !prompt) throw new Error("It needs front matter between two `---` lines, then a prompt.");
  const parsed = frontMatterSchema.safeParse(parse(frontMatter));
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return { ...parsed.data, prompt: prompt.trim() };
}

/** A role that runs on another role's model takes that role's setting, unless it has its own. */
function hasSmallModel({ agents }: Config, role: Role): boolean {
  return agents[role].small_model ?? (isUnset(agents[role]) && agents[leadOf(role)].small_model) ?? false;
}

async function builtInAgent(
  packageRoot: string,
  config: Config,
  role: Role,
  name: string = role,
): Promise<AgentDefinition> {
  const smallModel = hasSmallModel(config, role);
  const hintsPath = join(packageRoot, "agents", "small-model", `${name}.md`);
  const path = join(packageRoot, "agents", `${name}.md`);
  try {
    const { prompt, ...rights } = parseDefinition(await readFile(path, "utf8"));
    const hints = smallModel && existsSync(hintsPath) ? `${await readFile(hintsPath, "utf8")}\n` : "";
    return { role, smallModel, ...rights, prompt: prompt.replace(FENCE_RULE, (rule) => hints + rule) };
  } catch (error) {
    const message = `Cannot load the ${name} from ${path}.\n${messageOf(error)}\nMend the file, or reinstall Harness.`;
    throw new Failure("config", message, { cause: error });
  }
}

/** Harness always puts foreign text in a fence, so every prompt needs this line, which says what a fence means. */
const FENCE_RULE = /^Fenced text .*$/m;

const names = z.array(z.string().trim().min(1), "must be a list, such as [a, b]");

// `name` and `description` are accepted and ignored, since other tools' agent files have them.
const overrideSchema = z.strictObject({
  name: z.string().optional(),
  description: z.string().optional(),
  tools: names.optional(),
  permissions: z
    .strictObject({
      allow: names.optional(),
      deny: names.default([]),
      unlisted: z.enum(["sandboxed", "deny"], "must be sandboxed or deny").optional(),
    })
    .prefault({}),
});

function explain(issue: z.core.$ZodIssue): string {
  const key = issue.path.join(".");
  if (issue.code !== "unrecognized_keys") return `\`${key}\`: ${issue.message}.`;
  const known = key ? "allow, deny and unlisted" : "tools and permissions; a model is chosen in .github/harness.yml";
  return `Remove ${issue.keys.map((name) => `\`${name}\``).join(", ")}: the keys here are ${known}.`;
}

/** `git diff|log` is within `git status|diff|log`, and so is `git diff --stat`. */
function isWithin(rule: string, wider: string): boolean {
  const choices = (text: string) => text.split(/\s+/).map((word) => word.split("|"));
  const own = choices(rule);
  return choices(wider).every((allowed, index) => own[index]?.every((word) => allowed.includes(word)));
}

/** A sentence for each right that the override would add. */
function widenings(builtIn: AgentDefinition, { tools = [], permissions }: z.infer<typeof overrideSchema>): string[] {
  const { role } = builtIn;
  const newTools = tools.filter((tool) => !builtIn.tools.includes(tool));
  const newRules = permissions.allow?.filter((rule) => !builtIn.permissions.allow.some((own) => isWithin(rule, own)));
  return [
    newTools.length > 0 && `It has no tool ${newTools.join(", ")}. Choose from: ${builtIn.tools.join(", ")}.`,
    newRules?.length && `Allow ${newRules.join(", ")} in .github/harness.yml instead, as agents.${role}.allow.`,
    permissions.unlisted === "sandboxed" &&
      builtIn.permissions.unlisted === "deny" &&
      "It only reads, so `permissions.unlisted` must be deny.",
  ].filter((text) => typeof text === "string");
}

/**
 * The override's text replaces the prompt. Its front matter may only take rights away, because a run can propose a
 * change to that file. Rights are granted in the config, which a run cannot change.
 */
function overridden(builtIn: AgentDefinition, { path, frontMatter, text }: RoleOverride): AgentDefinition {
  const parsed = overrideSchema.safeParse(frontMatter ?? {});
  if (!parsed.success) throw frontMatterError(path, `is wrong. ${parsed.error.issues.map(explain).join(" ")}`);
  const wider = widenings(builtIn, parsed.data);
  if (wider.length > 0)
    throw frontMatterError(path, `may only narrow what the ${builtIn.role} can do. ${wider.join(" ")}`);

  const prompt = promptText(text).trim();
  if (prompt === "" && frontMatter === null) {
    throw new Failure("config", `${path} is empty. Write the ${builtIn.role}'s prompt in it, or delete it.`);
  }
  const { tools = builtIn.tools, permissions } = parsed.data;
  // For a role that only reads, a list of commands means those and no others.
  const unlisted = permissions.allow && builtIn.role !== "executor" ? "deny" : builtIn.permissions.unlisted;
  const fenceRule = FENCE_RULE.exec(builtIn.prompt)?.[0] ?? "";
  return {
    ...builtIn,
    prompt: prompt === "" ? builtIn.prompt : prompt.includes(fenceRule) ? prompt : `${prompt}\n\n${fenceRule}`,
    tools,
    permissions: {
      allow: permissions.allow ?? builtIn.permissions.allow,
      deny: [...new Set([...builtIn.permissions.deny, ...permissions.deny])],
      unlisted: permissions.unlisted ?? unlisted,
    },
  };
}
