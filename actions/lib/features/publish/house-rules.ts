// What a repository asks of its contributors, for the agents: a changelog entry or a required check is easily missed.
import { quote } from "../../agent/prompt-text.js";
import { joinSections } from "../../agent/roles/sections.js";
import type { Config } from "../../config/schema.js";
import type { Host } from "../../runtime/host.js";
import { templateAt } from "./find-template.js";
import type { ChangeType } from "./subject.js";

const CONTRIBUTING = /^(\.github\/|docs\/)?contributing(\.(md|markdown|rst|txt|adoc))?$/i;
const MAX_GUIDE = 4000;
const MAX_TEMPLATE = 2000;
/** Most wanted first. */
const TOPICS = [
  /change ?log|\bchanges\b|\bnews\b|release note|changeset|towncrier/i,
  /\b(must|required?|always|never|do not|don't|make sure|ensure)\b/i,
  /\b(tests?|lint|format|style|doc(s|string|umentation)|commit|pull request)/i,
];

/** Every call pays for this text, so a long guide is cut down to the paragraphs that are most likely to hold rules. */
function rulesIn(text: string): string {
  if (text.length <= MAX_GUIDE) return text;
  const paragraphs = text.split(/\r?\n\s*\n/);
  const kept = new Set<string>();
  let room = MAX_GUIDE;
  for (const paragraph of TOPICS.flatMap((topic) => paragraphs.filter((each) => topic.test(each)))) {
    if (kept.has(paragraph) || paragraph.length > room) continue;
    kept.add(paragraph);
    room -= paragraph.length;
  }
  return paragraphs.filter((paragraph) => kept.has(paragraph)).join("\n\n");
}

/** Like the config, both files come from the default branch: the work cannot instruct its own reviewers. */
export async function houseRulesSection(repo: Host["repo"], commit: string, type: ChangeType, config: Config) {
  const path = (await repo.git.listFiles(commit)).find((each) => CONTRIBUTING.test(each));
  const guide = path ? new TextDecoder().decode((await repo.git.readFile(commit, path)) ?? undefined) : "";
  const template = await templateAt({ repo, github: null }, commit, type, config);
  const rules = joinSections([
    quote(`${path}${guide.length > MAX_GUIDE ? ", in part" : ""}`, [rulesIn(guide)]),
    // A template's instructions are often in comments, so those are kept.
    quote("The pull request template", [{ exact: template && "text" in template ? template.text : "" }], MAX_TEMPLATE),
  ]);
  return (
    rules &&
    `${rules}\nWhat these ask of the change itself, such as tests, docs or a changelog entry, is part of the work. Harness makes the commits and the pull request.`
  );
}
