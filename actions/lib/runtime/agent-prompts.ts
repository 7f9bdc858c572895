import { loadAgent, type AgentDefinition, type RoleOverride } from "../agent/definition.js";
import { splitGuidance } from "../agent/guidance-file.js";
import { Failure } from "../base/failure.js";
import type { Config } from "../config/schema.js";
import type { Git } from "../git/git.js";
import { filesThroughLinks, refuseBrokenLinks } from "../git/linked-files.js";
import { AGENTS_DIR, GUIDANCE_DIR, isGuidance, PROFILES_DIR } from "../run/names.js";
import { ROLES, type Role } from "../run/protocol.js";
import type { Host } from "./host.js";

/** A prompt under a wrong name would be ignored in silence, so the folder may hold nothing else. */
function roleOf(path: string): Role | null {
  const name = path.slice(AGENTS_DIR.length + 1).toLowerCase();
  if (name.startsWith(".") || name === "readme.md") return null;
  const role = ROLES.find((known) => name === `${known}.md`);
  if (role) return role;
  const hint = name === "fixer.md" ? " The fixer is the executor." : "";
  const known = ROLES.map((known) => `${known}.md`).join(", ");
  throw new Failure("config", `${path} is no role's prompt.${hint} Move it, or rename it to one of: ${known}.`);
}

/** The files of `.github/harness/agents/` in a commit. */
export async function overridesAt(git: Git, commit: string): Promise<Map<Role, RoleOverride>> {
  const overrides = new Map<Role, RoleOverride>();
  const matters = (path: string) => isGuidance(path) || [AGENTS_DIR, PROFILES_DIR].includes(path);
  await refuseBrokenLinks(git, commit, GUIDANCE_DIR, matters);
  for (const path of (await filesThroughLinks(git, commit, AGENTS_DIR)).files.keys()) {
    const role = roleOf(path);
    if (role === null) continue;
    const twin = overrides.get(role)?.path;
    if (twin) throw new Failure("config", `${twin} and ${path} are both the ${role}'s prompt. Keep one.`);
    const bytes = await git.readFile(commit, path);
    if (bytes !== null) overrides.set(role, { path, ...splitGuidance(bytes, path) });
  }
  return overrides;
}

/** A role as a commit has it. Every override is tried, so that a broken one stops a run before a model is paid. */
export async function agentAt(
  { repo: { git }, machine: { packageRoot } }: Pick<Host, "repo" | "machine">,
  { commit, config }: { commit: string; config: Config },
  role: Role,
): Promise<AgentDefinition> {
  const overrides = await overridesAt(git, commit);
  for (const [other, override] of overrides) if (other !== role) await loadAgent(packageRoot, config, other, override);
  return loadAgent(packageRoot, config, role, overrides.get(role));
}
