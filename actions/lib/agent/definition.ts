import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import type { Role } from "../run/protocol.js";
import { overridden, type Override } from "./override.js";

const rules = z.array(z.string().min(1)).default([]);

const frontMatterSchema = z.strictObject({
  tools: z.array(z.string().min(1)),
  permissions: z.strictObject({ allow: rules, deny: rules, unlisted: z.enum(["sandboxed", "deny"]) }),
});

export interface AgentDefinition extends z.infer<typeof frontMatterSchema> {
  role: Role;
  prompt: string;
}

function parseDefinition(text: string): Omit<AgentDefinition, "role"> {
  const [, frontMatter, prompt] = /^\uFEFF?---\n(.*?)\n---\n(.+)$/s.exec(text.replaceAll("\r\n", "\n")) ?? [];
  if (!frontMatter || !prompt) throw new Error("It needs front matter between two `---` lines, then a prompt.");
  const parsed = frontMatterSchema.safeParse(parse(frontMatter));
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return { ...parsed.data, prompt: prompt.trim() };
}

async function builtInAgent(packageRoot: string, role: Role, name: string = role): Promise<AgentDefinition> {
  const path = join(packageRoot, "agents", `${name}.md`);
  try {
    return { role, ...parseDefinition(await readFile(path, "utf8")) };
  } catch (error) {
    const message = `Cannot load the ${name} from ${path}.\n${messageOf(error)}\nMend the file, or reinstall Harness.`;
    throw new Failure("config", message, { cause: error });
  }
}

/** Reads `agents/<role>.md`, applies the repository's override, and adds the config's `allow` and `deny` rules. */
export async function loadAgent(
  packageRoot: string,
  config: Config,
  role: Role,
  override?: Override,
): Promise<AgentDefinition> {
  const builtIn = await builtInAgent(packageRoot, role);
  const { permissions, ...agent } = override ? overridden(builtIn, override) : builtIn;
  const allow = [...permissions.allow, ...config.agents[role].allow];
  const deny = [...permissions.deny, ...config.agents[role].deny];
  return { ...agent, permissions: { ...permissions, allow, deny } };
}

/** The agent that proposes setup and CI commands. It has its own prompt, and the planner's model and `deny` rules. */
export async function repairerAgent(packageRoot: string, config: Config): Promise<AgentDefinition> {
  const { permissions, ...agent } = await builtInAgent(packageRoot, "planner", "repairer");
  return { ...agent, permissions: { ...permissions, deny: [...permissions.deny, ...config.agents.planner.deny] } };
}
