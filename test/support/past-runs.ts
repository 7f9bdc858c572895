import { keepDecisions } from "../../actions/lib/features/memory/knowledge.js";
import { commitFiles, git, tempDir } from "./repository.js";
import { aFinishedRun } from "./runs.js";

const FINISHED = aFinishedRun();

/** A run that ended `number` hours into 2025, with its decisions, each given as its text and then its files. */
export function pastRun(number, decisions, changes = {}) {
  const finished_at = new Date(Date.UTC(2025, 0, 1, number)).toISOString();
  return {
    run: { ...FINISHED, issue_id: `GH-${number}`, title: `Change ${number}`, finished_at, ...changes },
    decisions: decisions.map(([text, ...files]) => ({ text, files })),
  };
}

export function remember(store, pastRuns) {
  return store.write("remember", async (draft) => {
    for (const { run, decisions } of pastRuns) await keepDecisions(draft, run, decisions);
  });
}

/** Commits finished runs to a repository's state branch, with any other `documents` by path. */
export function finish(gitDir, runs, folder = "runs", documents = {}) {
  const dir = tempDir();
  git(dir, "init", "--quiet");
  if (git(gitDir, "branch", "--list", "harness-state")) git(dir, "pull", "--quiet", gitDir, "harness-state");
  const files = [
    ...runs.map((run) => [`${folder}/${run.issue_id}.json`, aFinishedRun(run)]),
    ...Object.entries(documents),
  ];
  commitFiles(dir, Object.fromEntries(files.map(([path, document]) => [path, JSON.stringify(document)])));
  git(dir, "push", "--quiet", gitDir, "HEAD:refs/heads/harness-state");
}

/** Opens a pull request on the GitHub stand-in, and returns the fields of the run that published it. */
export function published(github, issue_id, files = { "greet.sh": "echo hello\n" }) {
  const commit = github.commit(`harness/${issue_id}`, files, "Harness's own commit");
  const { number, html_url: pr_url } = github.openPull({ head: `harness/${issue_id}`, base: "main" });
  return { issue_id, pr_url, pull: { number, state: "open" }, published_commits: [commit] };
}
