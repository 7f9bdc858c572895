import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import { ECOSYSTEMS } from "../ecosystems/all.js";
import type { Ecosystem, Steps } from "../ecosystems/ecosystem.js";
import { python } from "../ecosystems/python.js";
import type { Project } from "../project.js";
import { runsTests } from "../shell.js";

/** One project of the repository, and the commands that its manifest suggests. */
export interface Subproject extends Steps {
  ecosystem: Ecosystem;
  manifest: string;
}

const hasTests = ({ ci }: Steps) => ci.some(runsTests);

async function subprojectIn(ecosystem: Ecosystem, project: Project, folder: string): Promise<Subproject[]> {
  const own = folder === "." ? project : project.within(folder);
  const manifest = ecosystem.manifests.find((name) => own.has(name));
  if (!manifest) return [];
  const { setup, ci } = await ecosystem.steps(own);
  if (setup.length + ci.length === 0) return [];
  const inFolder = (steps: string[]) =>
    folder === "." || steps.length === 0 ? steps : [`(cd ${shellWord(`./${folder}`)} && ${steps.join(" && ")})`];
  return [{ ecosystem, manifest: posix.join(folder, manifest), setup: inFolder(setup), ci: inFolder(ci) }];
}

/** The root's project and, where that has no tests, those one folder down, such as `frontend/`. */
async function subprojectsOf(ecosystem: Ecosystem, project: Project): Promise<Subproject[]> {
  const root = await subprojectIn(ecosystem, project, ".");
  if (root.some(hasTests) || (ecosystem.isLastResort && project.has(...ecosystem.manifests))) return root;
  const folders = project
    .subprojects()
    .filter((folder) => project.has(...ecosystem.manifests.map((name) => `${folder}/${name}`)));
  const below = (await Promise.all(folders.map((folder) => subprojectIn(ecosystem, project, folder)))).flat();
  return project.has(...ecosystem.manifests) ? [...root, ...below.filter(hasTests)] : below;
}

/** The repository's projects, as its manifests and task runners describe them. */
export async function findSubprojects(project: Project, { useFallback = false } = {}): Promise<Subproject[]> {
  const ecosystems = ECOSYSTEMS.map((each) =>
    useFallback && each.fallbackSteps ? { ...each, steps: each.fallbackSteps } : each,
  );
  const found = (await Promise.all(ecosystems.map((ecosystem) => subprojectsOf(ecosystem, project)))).flat();
  const parts = found.filter(({ ecosystem }) => !ecosystem.isLastResort);
  const lastResorts = found.filter(({ ecosystem }) => ecosystem.isLastResort);
  const isAtRoot = ({ manifest }: Subproject) => !manifest.includes("/");
  // A C library's own tests count even when a folder of bindings has some.
  const lastResort = parts.some(hasTests)
    ? lastResorts.filter(isAtRoot).find((part) => hasTests(part) && !parts.some(isAtRoot))
    : (lastResorts.filter(isAtRoot).find(hasTests) ?? lastResorts.find(hasTests) ?? lastResorts.find(isAtRoot));
  if (lastResort || parts.length > 0) return lastResort ? [...parts, lastResort] : parts;
  // Python is the one language here whose projects often have no manifest.
  const steps = await python.steps(project);
  return hasTests(steps) ? [{ ecosystem: python, manifest: "the test files", ...steps }] : [];
}
