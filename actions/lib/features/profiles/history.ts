import { quote } from "../../agent/prompt-text.js";
import { joinSections } from "../../agent/roles/sections.js";
import type { Git } from "../../git/git.js";

const COMMITS_READ = 500;
const COMMITS_SHOWN = 30;
const BUSIEST_SHOWN = 12;
/** Neither a bot's commit nor a sweeping one shows what people change together. */
const MOST_PATHS = 10;
const BOT = /\[bot\]$/;

/** What people's recent commits to `files` changed, in at most `maxLength` characters. */
export async function historySection(git: Git, commit: string, files: string[], maxLength: number): Promise<string> {
  const options = ["--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z", `-${COMMITS_READ}`];
  const log = await git.text(["log", ...options, "--format=%x00%x00%an%x00%h %s", commit, "--"]);
  const own = new Set(files);
  const commits = log
    .split(/\0{2,}/)
    .map((entry) => entry.split(/\0\n?/))
    .map(([author = "", title = "", ...paths]) => ({ author, title, paths: paths.filter(Boolean) }))
    .filter(({ author, paths }) => !BOT.test(author) && paths.length <= MOST_PATHS)
    .filter(({ paths }) => paths.some((path) => own.has(path)));

  const counts = new Map<string, number>();
  for (const path of commits.flatMap(({ paths }) => paths)) counts.set(path, (counts.get(path) ?? 0) + 1);
  const tracked = new Set(await git.listFiles(commit));
  const busiest = [...counts].filter(([path]) => tracked.has(path)).sort((a, b) => b[1] - a[1]);
  return joinSections([
    quote(
      `The files that changed most, in ${commits.length} commits`,
      busiest.slice(0, BUSIEST_SHOWN).map(([path, count]) => ({ exact: `${path} (${count})` })),
    ),
    quote(
      "Recent commits, newest first",
      commits.slice(0, COMMITS_SHOWN).map(({ title, paths }) => ({ exact: `${title}\n  ${paths.join(", ")}` })),
      maxLength,
    ),
  ]);
}
