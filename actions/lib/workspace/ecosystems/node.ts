import { z } from "zod";
import type { Project } from "../project.js";
import type { Ecosystem } from "./ecosystem.js";

const CI_SCRIPTS = ["build", "lint", "typecheck", "test"];

const MEMBERS_TESTS: Partial<Record<string, string>> = {
  npm: "npm test --workspaces --if-present",
  pnpm: "pnpm run -r --if-present test",
};

const manifestSchema = z.object({
  packageManager: z.string().catch(""),
  workspaces: z.unknown().optional(),
  scripts: z.record(z.string(), z.unknown()).catch({}),
});

async function readManifest(project: Project): Promise<z.infer<typeof manifestSchema>> {
  const text = await project.read("package.json");
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    // The package manager reports a broken manifest better, and to the agent who can mend it.
    return { packageManager: "", scripts: {} };
  }
}

/** The package manager that `package.json` pins. */
export async function pinnedManager(project: Project): Promise<{ name: string; version: string } | null> {
  const { packageManager } = await readManifest(project);
  const [, name, version] = /^(npm|pnpm|yarn)@(\d+\.\d+\.\d+[\w.-]*)/.exec(packageManager) ?? [];
  return name && version ? { name, version } : null;
}

function managerByLock(project: Project): string {
  if (project.has("pnpm-lock.yaml", "pnpm-workspace.yaml")) return "pnpm";
  return project.has("yarn.lock") ? "yarn" : "npm";
}

async function installCommand(project: Project, manager: string): Promise<string> {
  if (manager === "npm") {
    return project.has("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock";
  }
  if (!project.has(manager === "pnpm" ? "pnpm-lock.yaml" : "yarn.lock")) return `${manager} install`;
  const isModernYarn = manager === "yarn" && /^__metadata:/m.test(await project.read("yarn.lock"));
  return isModernYarn ? "yarn install --immutable" : `${manager} install --frozen-lockfile`;
}

export const node: Ecosystem = {
  manifests: ["package.json"],
  async steps(project) {
    const { scripts, workspaces } = await readManifest(project);
    const manager = (await pinnedManager(project))?.name ?? managerByLock(project);
    const defined = CI_SCRIPTS.filter((name) => {
      const script = scripts[name];
      return typeof script === "string" && !script.includes("no test specified");
    });
    const ci = defined.map((name) => (name === "test" ? `${manager} test` : `${manager} run ${name}`));
    const ofMembers = (workspaces !== undefined || project.has("pnpm-workspace.yaml")) && MEMBERS_TESTS[manager];
    if (ofMembers && !defined.includes("test")) ci.push(ofMembers);
    return { setup: [await installCommand(project, manager)], ci };
  },
};
