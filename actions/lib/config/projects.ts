import { literalPattern } from "../base/text.js";
import { typeOf } from "../run/analysis.js";
import type { Run } from "../run/schema.js";
import type { Config } from "./schema.js";
import type { ProjectConfig } from "./sections.js";

const URL_IN_TEXT = /https?:\/\/[^\s<>"'`()[\]，。；）]+/gi;
/** A letter or digit of a script that puts spaces between its words. */
const IN_A_WORD = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";

/** The host and path, ending in a slash so that only whole parts can match. */
function placeOf(address: string): string | null {
  const whole = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(whole)) return null;
  const { host, pathname, hash } = new URL(whole);
  const route = hash.startsWith("#/") ? hash.slice(1).replace(/\?.*/, "") : "";
  const parts = `${host.replace(/^www\./, "")}${pathname}${route}`.toLowerCase().split("/");
  return `${parts.filter(Boolean).join("/")}/`;
}

/** On a tie, the one that is listed first. */
function highest(projects: ProjectConfig[], score: (project: ProjectConfig) => number): ProjectConfig | undefined {
  const scores = projects.map(score);
  return projects[scores.indexOf(Math.max(1, ...scores))];
}

function byUrl(projects: ProjectConfig[], text: string): ProjectConfig | undefined {
  for (const [url] of text.matchAll(URL_IN_TEXT)) {
    const place = placeOf(url.replace(/[.,;:!?*_]{1,5}$/, "")) ?? "";
    const reach = (listed: string | null) => (listed !== null && place.startsWith(listed) ? listed.length : 0);
    const project = highest(projects, ({ urls }) => Math.max(0, ...urls.map(placeOf).map(reach)));
    if (project) return project;
  }
  return undefined;
}

function holdsKeyword(text: string, keyword: string): boolean {
  const edge = `(?:(?<!${IN_A_WORD})|(?!${IN_A_WORD}))`;
  return new RegExp(edge + literalPattern(keyword) + edge, "iu").test(text);
}

/** The first URL that a project lists picks it, then the most keywords, then the default. */
export function route(projects: ProjectConfig[], { title, body }: Pick<Run, "title" | "body">): ProjectConfig | null {
  // An issue template's hints are comments, and often name every project.
  const text = `${title}\n${body.replace(/<!--.*?(?:-->|$)/gs, " ")}`;
  const words = text.replace(URL_IN_TEXT, " ");
  return (
    byUrl(projects, text) ??
    highest(projects, ({ keywords }) => keywords.filter((keyword) => holdsKeyword(words, keyword)).length) ??
    projects.find((project) => project.default) ??
    null
  );
}

/** A run that has a plan keeps its project, even if it goes on under a newer config. */
export function projectOf(projects: ProjectConfig[], run: Run): ProjectConfig | null {
  return run.plan === null ? route(projects, run) : (projects.find(({ name }) => name === run.project) ?? null);
}

export function withCommands(config: Config, own: Pick<ProjectConfig, "setup" | "ci"> | null): Config {
  return {
    ...config,
    setup: { ...config.setup, command: own?.setup ?? config.setup.command },
    ci: { ...config.ci, command: own?.ci ?? config.ci.command },
  };
}

/** The config as one run has it: with its project's setup and CI, or with neither when it changes no code. */
export function configFor(config: Config, run: Run): Config {
  return withCommands(config, typeOf(run) === "RESEARCH" ? { setup: "", ci: "" } : projectOf(config.projects, run));
}
