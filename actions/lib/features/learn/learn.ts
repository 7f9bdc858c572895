import { posix } from "node:path";
import { Failure } from "../../base/failure.js";
import { applyChanges, changesBetween, commitTree, type Change } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { PROFILES_DIR } from "../../run/names.js";
import { spentToday } from "../../run/queue.js";
import { Held } from "../../runtime/errors.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import type { StateView } from "../../state/view.js";
import type { Proposals } from "./agent.js";
import { bookmarkIn, LearnerState, Overtaken, type Bookmark, type Proposal } from "./bookmark.js";
import { consult, LearnerBudget } from "./consult.js";
import { lessonName, readLibrary, vet, type Edit, type Library } from "./edits.js";
import { LESSONS_DIR } from "./lessons.js";
import { ProposalPublisher, type PushTarget } from "./publisher.js";
import { chooseStudy, finishedRuns, marksAfter, withFates, type Study } from "./study.js";
import { lessonsCommitMessage, type LearnReport } from "./wording.js";

const FOLDERS = [LESSONS_DIR, PROFILES_DIR];

/** One commit on `parent`. Whatever the edits say, it is what git would change that must lie in the two folders. */
export async function commitEdits(git: Git, parent: string, edits: Edit[]) {
  const changes: Proposal["changes"] = [];
  for (const { content, ...change } of edits) {
    changes.push({ ...change, blob: await git.text(["hash-object", "-w", "--stdin"], { input: content }) });
  }
  const files = changes.map(({ path, blob }): Change => ({ path, kind: "added", mode: "100644", object: blob }));
  const tree = await applyChanges(git, parent, files);
  const stray = (await changesBetween(git, parent, tree)).find(({ path }) => !FOLDERS.includes(posix.dirname(path)));
  if (stray) {
    throw new Failure(
      "config",
      `The proposal would change ${stray.path}, and the learner writes only within ${FOLDERS.join(" and ")}. ` +
        "Make sure that both are plain folders, and not links or files.",
    );
  }
  return { changes, commit: await commitTree(git, tree, [parent], lessonsCommitMessage(edits), new Date()) };
}

/** Each proposal has a branch of its own that only grows, so no commit is ever replaced. */
const BRANCH_PREFIX = "harness/lessons-";
const MOST_PAST = 500;

interface Pass {
  host: Host;
  settings: Settings;
  state: LearnerState;
  outlet: ProposalPublisher;
  purse: LearnerBudget;
}

async function announce({ state, outlet }: Pass, tip: string): Promise<void> {
  const proposal = state.bookmark.proposal!;
  const pr_url = await outlet.announce(proposal, tip);
  if (pr_url !== null) await state.save("publish", { proposal: { ...proposal, pr_url, announced: true } });
}

/** Finishes what a crash left undone, or files a proposal that people have decided on. Gives the tip of an open one. */
async function catchUp(pass: Pass): Promise<string | null> {
  const { proposal, past } = pass.state.bookmark;
  if (proposal === null) return null;
  const tip = await pass.outlet.openTip(proposal);
  const decided = proposal.changes.map(({ path, text }) => ({ path, text }));
  if (tip !== null) await announce(pass, tip);
  else await pass.state.save("settle", { proposal: null, past: [...past, ...decided].slice(-MOST_PAST) });
  return tip;
}

async function draftEdits({ host, settings, purse }: Pass, study: Study, library: Library): Promise<Edit[]> {
  const judged = (proposals: Proposals) =>
    vet(proposals, { library, shown: study.runs, minRuns: settings.config.learn.min_runs });
  const used = new Set(study.runs.map(({ run }) => run.profile?.name));

  const proposals = await consult(host, settings, purse, {
    ...study,
    lessons: library.lessons.map(({ path, text }) => ({ name: lessonName(path), text })),
    profiles: [...library.profiles].filter(([name]) => used.has(name)).map(([name, text]) => ({ name, text })),
    turnedDown: library.turnedDown.map(({ path, text }) => `${lessonName(path)}: ${text}`).reverse(),
    judge: (submitted) => judged(submitted).objections.join("\n") || null,
  });
  return judged(proposals).edits;
}

/** The commit, and the marks on the runs that it came from, land together or not at all. */
async function propose(pass: Pass, tip: string | null, edits: Edit[], library: Library, read: Bookmark["read"]) {
  const { host, settings, state, outlet } = pass;
  const { proposal: open, past } = state.bookmark;
  const { commit, changes } = await commitEdits(host.repo.git, tip ?? settings.commit, edits);
  // What the learner itself rewrites must not look as if people had taken it out.
  const stands = (earlier: Bookmark["past"][number]) =>
    library.turnedDown.includes(earlier) ||
    edits.every(
      ({ path, content }) => path !== earlier.path || (path.startsWith(PROFILES_DIR) && content.includes(earlier.text)),
    );
  const proposal = {
    branch: open?.branch ?? BRANCH_PREFIX + commit.slice(0, 8),
    changes: [...(open?.changes.filter(stands) ?? []), ...changes],
    pr_url: open?.pr_url ?? null,
    announced: false,
  };
  const confirm = async () => {
    if (open && (await outlet.openTip(open)) !== tip) throw new Overtaken();
  };
  const move = { branch: proposal.branch, from: tip, to: commit };
  await state.save("propose", { read, proposal, past: past.filter(stands) }, { move, confirm });
  return commit;
}

async function learnFrom(pass: Pass, view: StateView, report: LearnReport): Promise<void> {
  const { host, settings, state, outlet, purse } = pass;
  const tip = await catchUp(pass);
  const finished = await finishedRuns(host, view);
  const all = await withFates(finished, state.bookmark.read, (run) => outlet.fateOf(run));
  const { max_runs, min_runs } = settings.config.learn;
  if (!all.some(({ isNew }) => isNew)) return;
  if (all.length < min_runs) return void (report.outcome = "too_few_runs");

  purse.allowCall();
  const study = chooseStudy(all, max_runs);
  const library = await readLibrary(host, state.bookmark, settings.commit, tip);
  const edits = await draftEdits(pass, study, library);
  const read = marksAfter(state.bookmark.read, finished, study);
  const commit = edits.length > 0 ? await propose(pass, tip, edits, library, read) : null;
  if (commit === null) await state.save("read", { read });
  report.outcome = commit === null ? "nothing_learned" : "proposed";
  report.runs_read = study.runs.filter(({ isNew }) => isNew).map(({ run }) => run.issue_id);
  report.proposed = edits.map(({ path, text, reason, runs }) => ({ path, text, reason, runs }));
  if (commit !== null) await announce(pass, commit);
}

/** Reads the runs that are new, and adds what they teach to the one open proposal. `remote` is for a local host. */
export async function learn(host: Host, settings: Settings, remote: PushTarget | null = null): Promise<LearnReport> {
  const view = await host.store.read();
  const state = new LearnerState(host.store, await bookmarkIn(view));
  const purse = new LearnerBudget(state, settings.config.budget, spentToday(await view.queue(), new Date()));
  const report: LearnReport = {
    source: host.github ? "github" : "local",
    outcome: "nothing_new",
    runs_read: [],
    proposed: [],
    branch: null,
    pr_url: null,
    cost_usd: 0,
  };
  try {
    await learnFrom(
      { host, settings, state, purse, outlet: new ProposalPublisher(host, settings.commit, remote) },
      view,
      report,
    );
  } catch (error) {
    if (!(error instanceof Held || error instanceof Overtaken)) throw error;
    // Whoever overtakes a proposal that has landed also announces it.
    if (report.outcome !== "proposed") report.outcome = error instanceof Held ? "held" : "overtaken";
  }
  const { branch = null, pr_url = null } = state.bookmark.proposal ?? {};
  return { ...report, branch, pr_url, cost_usd: purse.costUsd };
}
