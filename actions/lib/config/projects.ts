import { literalPattern } from "../base/text.js";
import { typeOf } from "../run/analysis.js";
import { externalOf } from "../run/names.js";
import type { Run } from "../run/schema.js";
import type { Config, ProjectConfig } from "./schema.js";

/** Chinese and Japanese put no space after a link, so their letters and punctuation end one. */
const URL_IN_TEXT = /https?:\/\/[^\s<>"'`()[\]\u2018-\u2026\u3000-\u9fff\uff00-\uffef]+/gi;
/** A letter or digit of a script that puts spaces between its words. */
const IN_A_WORD = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";

/** A URL's host and path. It ends in a slash, so that a prefix matches only whole path segments. */
function hostAndPath(address: string): string | null {
  const whole = address.includes("://") ? address : `https://${address}`;
  if (!URL.canParse(whole)) return null;
  const { host, pathname, hash } = new URL(whole);
  const route = hash.startsWith("#/") ? hash.slice(1).replace(/\?.*/, "") : "";
  // TAPD has three ways to put a workspace's id in a path.
  const path = pathname.replace(/^\/tapd_fe(\/t\/index)?(?=\/\d)/, "");
  const parts = `${host.replace(/^www\./, "")}${path}${route}`.toLowerCase().split("/");
  return `${parts.filter(Boolean).join("/")}/`;
}

/** The project with the highest score, if that is at least 1. On a tie, the project listed first wins. */
function highest(projects: ProjectConfig[], score: (project: ProjectConfig) => number): ProjectConfig | undefined {
  const scores = projects.map(score);
  return projects[scores.indexOf(Math.max(1, ...scores))];
}

/** The addresses in a text, less the punctuation after each and Markdown's escapes. */
export function urlsIn(text: string): string[] {
  return [...text.matchAll(URL_IN_TEXT)].map(([url]) => url.replaceAll("\\", "").replace(/[.,;:!?*_]{1,5}$/, ""));
}

function byUrl(projects: ProjectConfig[], text: string): ProjectConfig | undefined {
  for (const url of urlsIn(text)) {
    const address = hostAndPath(url) ?? "";
    const matchLength = (listed: string | null) => (listed !== null && address.startsWith(listed) ? listed.length : 0);
    const project = highest(projects, ({ urls }) => Math.max(0, ...urls.map(hostAndPath).map(matchLength)));
    if (project) return project;
  }
  return undefined;
}

function holdsKeyword(text: string, keyword: string): boolean {
  const edge = `(?:(?<!${IN_A_WORD})|(?!${IN_A_WORD}))`;
  return new RegExp(edge + literalPattern(keyword) + edge, "iu").test(text);
}

/** Picks an issue's project: by the first URL that a project lists, an item's own first; else by the most keywords, else the default. */
export function route(
  projects: ProjectConfig[],
  issue: Pick<Run, "title" | "body"> & Partial<Run>,
): ProjectConfig | null {
  const { title, body, issue_id = "", issue_url } = issue;
  // An issue template's hints are comments, and often name every project.
  const text = `${title}\n${body.replace(/<!--.*?(?:-->|$)/gs, " ")}`;
  const words = text.replace(URL_IN_TEXT, " ");
  return (
    byUrl(projects, `${(externalOf(issue_id) && issue_url) ?? ""}\n${text}`) ??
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

/** The config for one run: with its project's setup and CI commands, or with neither for a research run. */
export function configFor(config: Config, run: Run): Config {
  return withCommands(config, typeOf(run) === "RESEARCH" ? { setup: "", ci: "" } : projectOf(config.projects, run));
}
