import { posix } from "node:path";
import type { Config } from "../config/schema.js";
import type { Git } from "../git/git.js";
import type { Ecosystem, Steps } from "./ecosystems/ecosystem.js";
import { node } from "./ecosystems/node.js";
import { python } from "./ecosystems/python.js";
import { Project } from "./project.js";
import { shellWord } from "../run/shell-word.js";

export interface Commands {
  setup: string | null;
  ci: string | null;
}

const go: Ecosystem = {
  manifests: ["go.mod"],
  steps: () => ({ setup: ["go mod download"], ci: ["go vet ./...", "go test ./..."] }),
};

const rust: Ecosystem = {
  manifests: ["Cargo.toml"],
  steps: (project) => ({
    setup: [project.has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch"],
    ci: ["cargo test --workspace"],
  }),
};

const NOT_A_PART = /^(\.|(docs?|website|examples?|samples?|tests?|testdata|fixtures|vendor|third_party)$)/i;

const runsTests = ({ ci }: Steps) => ci.some((step) => /\b(test|pytest|unittest)\b/.test(step));

/** The root's project and, where that has no tests, those one folder down, such as `frontend/`. */
async function stepsOf(ecosystem: Ecosystem, project: Project): Promise<Steps[]> {
  const root = project.has(...ecosystem.manifests) ? await ecosystem.steps(project) : null;
  if (root && runsTests(root)) return [root];
  const manifests = project.find(/^[^/]+\/[^/]+$/).filter((path) => ecosystem.manifests.includes(posix.basename(path)));
  const folders = new Set(manifests.map((path) => posix.dirname(path)).filter((folder) => !NOT_A_PART.test(folder)));
  const below = await Promise.all(
    [...folders].map(async (folder) => {
      const { setup, ci } = await ecosystem.steps(project.within(folder));
      const inFolder = (steps: string[]) =>
        steps.length > 0 ? [`(cd ${shellWord(`./${folder}`)} && ${steps.join(" && ")})`] : [];
      return { setup: inFolder(setup), ci: inFolder(ci) };
    }),
  );
  return root ? [root, ...below.filter(runsTests)] : below;
}

async function makeSteps(project: Project): Promise<Steps | null> {
  const [makefile] = project.find(/^(GNUmakefile|[Mm]akefile)$/);
  const rules = makefile ? await project.read(makefile) : "";
  const target = ["test", "check"].find((name) =>
    new RegExp(`^([\\w.-]+ +)*${name}( +[\\w.-]+)* *:(?!:?=)`, "m").test(rules),
  );
  return target ? { setup: [], ci: [`make ${target}`] } : null;
}

async function infer(project: Project): Promise<Commands> {
  const found = await Promise.all([node, python, go, rust].map((ecosystem) => stepsOf(ecosystem, project)));
  const parts = found.flat();
  if (!parts.some(runsTests)) {
    const make = await makeSteps(project);
    if (make) parts.push(make);
    // Python is the one language here whose projects often have no manifest.
    else if (parts.length === 0) parts.push(await python.steps(project));
  }
  return {
    setup: parts.flatMap(({ setup }) => setup).join(" && "),
    ci: parts.flatMap(({ ci }) => ci).join(" && "),
  };
}

export async function commandsOf(project: Project, config: Config): Promise<Commands> {
  const inferred = await infer(project);
  return {
    setup: (config.setup.command ?? inferred.setup) || null,
    ci: (config.ci.command ?? inferred.ci) || null,
  };
}

/** The configured commands, and those that the commit's files suggest where the config is silent. */
export async function resolveCommands(git: Git, commit: string, config: Config): Promise<Commands> {
  return commandsOf(await Project.at(git, commit), config);
}
