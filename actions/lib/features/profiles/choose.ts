import { quote } from "../../agent/prompt-text.js";
import { typeSection } from "../../agent/roles/issue-types.js";
import { joinSections, labelled } from "../../agent/roles/sections.js";
import { Failure } from "../../base/failure.js";
import { projectOf } from "../../config/projects.js";
import { pathMatcher } from "../../git/path-patterns.js";
import { mcpTools } from "../../pipeline/briefing.js";
import { typeOf } from "../../run/analysis.js";
import type { Role } from "../../run/protocol.js";
import type { Run } from "../../run/schema.js";
import type { Job } from "../../runtime/run-writer.js";
import { builtInProfiles, guidancePaths, profilePath, repositoryProfiles, type Profile } from "./profiles.js";

export interface Shelves {
  repository: Profile[];
  built_in: Profile[];
}

export interface Choice {
  source: keyof Shelves;
  profile: Profile;
}

const CATCH_ALL = ["default", "general"];

const isCalled = (name: string) => (profile: Profile) => profile.name.toLowerCase() === name.toLowerCase();

/** The one whose `paths` match the most files. On a tie, the first. */
function bestFor(profiles: Profile[], files: string[]): Profile | undefined {
  const counts = profiles.map(({ paths }) => files.filter(pathMatcher(paths)).length);
  return profiles[counts.indexOf(Math.max(1, ...counts))];
}

function ownFor({ repository, built_in }: Shelves, files: string[]): Profile | undefined {
  // With no `paths`, python.md is for Python, and web.md for a folder called web.
  const aimed = repository.map((profile) => {
    const implied = built_in.find(isCalled(profile.name))?.paths ?? [`${profile.name}/`];
    return profile.paths.length > 0 ? profile : { ...profile, paths: implied };
  });
  const isForLanguage = ({ name }: Profile) => Boolean(built_in.find(isCalled(name))?.paths.length);
  const open = repository.filter((profile) => profile.paths.length === 0 && !isForLanguage(profile));
  return bestFor(aimed, files) ?? open.find(({ name }) => CATCH_ALL.includes(name.toLowerCase())) ?? open[0];
}

function choice(own: Profile | undefined, builtIn: Profile | undefined): Choice | null {
  if (own) return { source: "repository", profile: own };
  return builtIn ? { source: "built_in", profile: builtIn } : null;
}

export function profileCalled(shelves: Shelves, name: string): Choice | null {
  return choice(shelves.repository.find(isCalled(name)), shelves.built_in.find(isCalled(name)));
}

/** The profile for work on `files`: the repository's own if one fits, and otherwise a built-in one. */
export function profileFor(shelves: Shelves, files: string[]): Choice | null {
  const { built_in: builtIn } = shelves;
  return choice(ownFor(shelves, files), bestFor(builtIn, files) ?? builtIn.find(isCalled("general")));
}

function shelvesOf(job: Job): Promise<Shelves> {
  const { git, packageRoot } = job.host;
  const commit = job.run.config_commit;
  return job.once("profiles", async () => ({
    repository: await repositoryProfiles(git, commit, await guidancePaths(git, commit)),
    built_in: await builtInProfiles(packageRoot),
  }));
}

/** The files that the analyst named, or else the project's, or else all. */
async function filesInScope({ host, run }: Job, projectPaths: string[]): Promise<string[]> {
  const tracked = await host.git.listFiles(run.base_commit);
  const scope = (run.analysis?.scope.modules ?? []).flatMap((module) => {
    const path = module.replace(/^\.?\/|\/$/g, "");
    const inside = tracked.filter((file) => file.startsWith(`${path}/`));
    return inside.length > 0 ? inside : /[./]\w/.test(path) ? [path] : [];
  });
  return [scope, tracked.filter(pathMatcher(projectPaths))].find((files) => files.length > 0) ?? tracked;
}

/** The repository's own profile, then a built-in one. No profile covers work that lies outside the repository. */
export async function chooseProfile(job: Job): Promise<Run["profile"]> {
  const refusal = job.run.analysis?.scope.refusal;
  if (refusal) {
    throw new Failure(
      "refused",
      `Harness only changes or researches this repository, and this issue asks for neither: ${refusal.replace(/\s+/g, " ")}\n` +
        "If a part of it can be done here, edit the issue to say which.",
    );
  }
  const shelves = await shelvesOf(job);
  const project = projectOf(job.config.projects, job.run);
  const chosen = project?.profile
    ? profileCalled(shelves, project.profile)
    : profileFor(shelves, await filesInScope(job, project?.paths ?? []));
  if (chosen === null && project?.profile) {
    const known = new Set([...shelves.repository, ...shelves.built_in].map(({ name }) => name));
    throw new Failure(
      "config",
      `The project ${project.name} names the profile ${project.profile}, and there is none. ` +
        `Commit ${profilePath(project.profile)} to the default branch, or name one of: ${[...known].join(", ")}.`,
    );
  }
  return chosen && { name: chosen.profile.name, source: chosen.source };
}

/** A built-in profile says how to write code, which only an executor that changes code needs. */
async function chosenSection(job: Job, role: Role): Promise<string> {
  const { profile } = job.run;
  const writesCode = role === "executor" && typeOf(job.run) === "DEV";
  if (profile === null || (profile.source === "built_in" && !writesCode)) return "";
  const text = (await shelvesOf(job))[profile.source].find(({ name }) => name === profile.name)?.text;
  return quote("How to work here (the profile)", [text ?? ""]);
}

function projectSection({ config, run }: Job): string {
  const project = projectOf(config.projects, run);
  const lines = labelled({ name: project?.name, paths: project?.paths.join(", ") });
  return quote("The project that this issue belongs to", [{ exact: lines.join("\n") }]);
}

/** The profile, the project, and what this type of run may do. */
export async function profileSection(job: Job, role: Role): Promise<string> {
  const type = typeOf(job.run);
  const mcp = type === "RESEARCH" && role === "executor" && (await mcpTools(job, role)).length > 0;
  return joinSections([
    await chosenSection(job, role),
    projectSection(job),
    typeSection(type, role, { pages: job.config.fetch.hosts.length > 0, mcp }),
  ]);
}
