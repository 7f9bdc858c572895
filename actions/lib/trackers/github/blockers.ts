import { literalPattern } from "../../base/text.js";
import { githubRunId } from "../../run/names.js";
import type { Blocker, Issue } from "../tracker.js";
import { PAGE_SIZE, unlessGone, type Api } from "./api.js";

/** Each one costs a request. */
const MOST_NAMED = 20;
/** Code, comments and quotations. An issue template often holds an example in one of them. */
const NOT_MEANT =
  /```[^]*?(?:```|$(?![^]))|~~~[^]*?(?:~~~|$(?![^]))|<!--[^]*?(?:-->|$(?![^]))|`[^`\n]+`|~~[^~\n]+~~|^ {0,3}>.*/gm;
/** A link stands for its address, since "#7" in its text may be another repository's. */
const LINK = /\[([^[\]\n]{1,300})\]\((?:(https?:[^\s)]{1,300})|[^\s)]{1,300})[^)\n]{0,300}\)/g;

/** The numbers in "Blocked by #7" and "Depends on: #7, #8 and #9", also as a list below those words. */
export function blockersNamedIn(body: string, repo: string): number[] {
  const name = literalPattern(repo);
  const reference = String.raw`(?:(?:${name})?#|GH-|https?://[^\s/]+/${name}/(?:issues|pull)/)(\d{1,9})\b`;
  const filler = String.raw`[ \t:,&*_<>-]|and\b|issues?\b|PRs?\b|\[[ x]\]`;
  const gap = `(?:${filler}){0,20}`;
  // An item of a list may go on with the issue's title.
  const next = String.raw`(?:${gap}|[^\n#]{0,200}\n[ \t]{0,8}[-*] ${gap})${reference}`;
  const phrase = new RegExp(
    String.raw`(?<!\bnot |n't |longer )\b(?:blocked[ -](?:by|on)|depends[ -]on)(?:\s|${filler}){0,20}${reference}(?:${next})*`,
    "gi",
  );
  const meant = body.replace(NOT_MEANT, "…").replace(LINK, (_, text: string, url?: string) => url ?? text);
  const numbers = [...meant.matchAll(phrase)].flatMap(([text]) =>
    [...text.matchAll(new RegExp(reference, "gi"))].map(([, digits]) => Number(digits)),
  );
  return [...new Set(numbers)].slice(0, MOST_NAMED);
}

/** The open issues and pull requests that block this one. An issue that names none, and has no link, costs no request. */
export async function openBlockers({ octokit, repository }: Api, issue: Issue): Promise<Blocker[]> {
  const { issues } = octokit.rest;
  const repo = `${repository.owner}/${repository.repo}`;
  const own = (number: number) => ({ name: `#${number}`, id: githubRunId(number) });
  const blockers: Blocker[] = [];

  if (issue.hasBlockerLinks && issue.number !== null) {
    const request = { ...repository, issue_number: issue.number, per_page: PAGE_SIZE };
    const linked = await unlessGone(octokit.paginate(issues.listDependenciesBlockedBy, request));
    for (const { number, html_url } of (linked ?? []).filter(({ state }) => state === "open")) {
      const home = html_url.split("/").slice(-4, -2).join("/");
      blockers.push(home.toLowerCase() === repo.toLowerCase() ? own(number) : { name: `${home}#${number}`, id: null });
    }
  }
  for (const number of blockersNamedIn(issue.body, repo)) {
    if (blockers.some(({ id }) => id === githubRunId(number))) continue;
    const reply = await unlessGone(issues.get({ ...repository, issue_number: number }));
    if (!reply) blockers.push({ ...own(number), isMissing: true });
    else if (reply.data.state === "open") blockers.push(own(number));
  }
  return blockers;
}
