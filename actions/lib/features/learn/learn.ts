import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../base/failure.js";
import { projectOf } from "../../config/projects.js";
import { applyChanges, changesBetween, commitTree, type Change } from "../../git/commits.js";
import type { Git } from "../../git/git.js";
import { PROFILES_DIR } from "../../run/names.js";
import { spentToday } from "../../run/queue.js";
import type { Run } from "../../run/schema.js";
import { traceFolder, tracePath, traceSchema } from "../../run/trace.js";
import { RunHeld } from "../../runtime/errors.js";
import type { Host } from "../../runtime/host.js";
import type { Settings } from "../../runtime/settings.js";
import type { StateView } from "../../state/view.js";
import { recordSeen } from "../follow-up/pull-states.js";
import { documentsIn } from "../past-runs.js";
import { profilesAt, profilesFor, type ProfileSets } from "../profiles/choose.js";
import type { Proposals } from "./agent.js";
import { bookmarkIn, LearnerState, ProposalChanged, type Bookmark, type Proposal } from "./bookmark.js";
import { askLearner, LearnerBudget } from "./consult.js";
import { checkProposals, lessonName, readLibrary, type Edit, type Library } from "./edits.js";
import { FeedbackReader } from "./feedback.js";
import { LESSONS_DIR } from "./lessons.js";
import { ProposalPublisher, type PushTarget } from "./publisher.js";
import type { ShownRun } from "./run-text.js";
import { chooseStudy, type Study } from "./study.js";
import { finishedRuns, marksAfter, survey, withPull, type StudiedRun } from "./survey.js";
import { lessonsCommitMessage, type LearnReport } from "./wording.js";

const WRITABLE_FOLDERS = [LESSONS_DIR, PROFILES_DIR];

/** Each proposal has a branch of its own that only grows, so no commit is ever replaced. */
const BRANCH_PREFIX = "harness/lessons-";
const MOST_PAST = 500;

/** Makes one commit on `parent`. It checks git's actual diff, not the edits' paths, to keep within the two folders. */
export async function commitEdits(git: Git, parent: string, edits: Edit[]) {
  const changes: Proposal["changes"] = [];
  for (const { content, ...change } of edits) {
    changes.push({ ...change, blob: await git.text(["hash-object", "-w", "--stdin"], { input: content }) });
  }
  const files = changes.map(({ path, blob }): Change => ({ path, kind: "added", mode: "100644", object: blob }));
  const tree = await applyChanges(git, parent, files);
  const stray = (await changesBetween(git, parent, tree)).find(
    ({ path }) => !WRITABLE_FOLDERS.includes(posix.dirname(path)),
  );
  if (stray) {
    throw new Failure(
      "config",
      `The proposal would change ${stray.path}, and the learner writes only within ${WRITABLE_FOLDERS.join(" and ")}. ` +
        "Make sure that both are plain folders, and not links or files.",
    );
  }
  return { changes, commit: await commitTree(git, tree, [parent], lessonsCommitMessage(edits), new Date()) };
}

interface LearnParts {
  host: Host;
  settings: Settings;
  state: LearnerState;
  publisher: ProposalPublisher;
  budget: LearnerBudget;
  /** Null with no GitHub. */
  reader: FeedbackReader | null;
}

async function announce({ state, publisher }: LearnParts, tip: string): Promise<void> {
  const proposal = state.bookmark.proposal!;
  const pr_url = await publisher.announce(proposal, tip);
  if (pr_url !== null) await state.save("publish", { proposal: { ...proposal, pr_url, announced: true } });
}

/**
 * Finishes publishing an open proposal, in case of an earlier crash, and returns its tip. A proposal that people have
 * merged or closed moves to the bookmark's `past`.
 */
async function syncProposal(parts: LearnParts): Promise<string | null> {
  const { proposal, past } = parts.state.bookmark;
  if (proposal === null) return null;
  const tip = await parts.publisher.openTip(proposal);
  const decided = proposal.changes.map(({ path, text }) => ({ path, text }));
  if (tip !== null) await announce(parts, tip);
  else await parts.state.save("settle", { proposal: null, past: [...past, ...decided].slice(-MOST_PAST) });
  return tip;
}

/** A run's own profile, and the repository's profiles of the files that it changed. */
function profilesOf(run: Run, sets: ProfileSets | null, { projects }: Settings["config"]): string[] {
  const reviewed = run.review_history.at(-1)?.files_affected ?? [];
  const files = [...reviewed, ...run.work.flatMap((piece) => piece.files.map(({ path }) => path))];
  const shares = sets && !projectOf(projects, run)?.profile ? profilesFor(sets, [...new Set(files)]) : [];
  const names = shares.filter(({ source }) => source === "repository").map(({ profile }) => profile.name);
  return [...new Set([...(run.profile ? [run.profile.name] : []), ...names])];
}

/** Adds the runs' traces and profiles. What maintainers said of an earlier run is read again, since the bookmark has only its hash. */
async function showRuns(
  { host, reader, settings }: LearnParts,
  view: StateView,
  runs: StudiedRun[],
): Promise<ShownRun[]> {
  const sets = await profilesAt(host.repo.git, settings.commit, host.machine.packageRoot).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    host.log.warn(`The learner is shown only each run's own profile. ${error.message}`);
    return null;
  });
  const shown: ShownRun[] = [];
  for (const studied of runs) {
    const folder = traceFolder(studied.run.issue_id);
    const traces = await documentsIn(view, folder, traceSchema, (problem) => host.log.warn(problem));
    const whole = studied.pull || studied.mark.said === "" ? studied : await withPull(studied, reader);
    const profiles = profilesOf(studied.run, sets, settings.config);
    shown.push({ ...whole, profiles, traces: traces.map((trace) => ({ ...trace, events: null })) });
  }
  return host.secrets.redactAll(shown);
}

/** The learner may be the first to see that a pull request was closed, reopened or merged. */
async function recordPulls({ store }: Host, all: StudiedRun[]): Promise<void> {
  const changed = all.flatMap(({ run, pull }) =>
    pull?.details && pull.details.state !== run.pull?.state ? [pull] : [],
  );
  if (changed.length === 0) return;
  await store.write("Learn: pull requests", async (draft) => {
    for (const pull of changed) await recordSeen(draft, pull);
  });
}

async function draftEdits(parts: LearnParts, view: StateView, study: Study, library: Library): Promise<Edit[]> {
  const { host, settings, budget, reader } = parts;
  const check = (proposals: Proposals) =>
    checkProposals(proposals, { library, shown: study.runs, minRuns: settings.config.learn.min_runs });
  const runs = await showRuns(parts, view, study.runs);
  const used = new Set(runs.flatMap(({ profiles }) => profiles));

  const proposals = await askLearner(host, settings, budget, {
    ...study,
    runs,
    details: {
      trace: (id, sequence) => view.document(tracePath(id, sequence), traceSchema),
      patch: (commit) => reader!.github.commitPatch(commit),
    },
    lessons: library.lessons.map(({ path, text }) => ({ name: lessonName(path), text })),
    profiles: [...library.profiles].filter(([name]) => used.has(name)).map(([name, text]) => ({ name, text })),
    turnedDown: library.turnedDown.map(({ path, text }) => `${lessonName(path)}: ${text}`).reverse(),
    judge: (submitted) => check(submitted).objections.join("\n") || null,
  });
  return check(proposals).edits;
}

/** Commits the edits, and marks their runs as read in the same push. */
async function propose(parts: LearnParts, tip: string | null, edits: Edit[], library: Library, read: Bookmark["read"]) {
  const { host, settings, state, publisher } = parts;
  const { proposal: open, past } = state.bookmark;
  const { commit, changes } = await commitEdits(host.repo.git, tip ?? settings.commit, edits);
  // Forget the changes that these edits overwrite, or they would later look as if people had rejected them.
  const isStillRelevant = (earlier: Bookmark["past"][number]) =>
    library.turnedDown.includes(earlier) ||
    edits.every(
      ({ path, content }) => path !== earlier.path || (path.startsWith(PROFILES_DIR) && content.includes(earlier.text)),
    );
  const proposal = {
    branch: open?.branch ?? BRANCH_PREFIX + commit.slice(0, 8),
    changes: [...(open?.changes.filter(isStillRelevant) ?? []), ...changes],
    pr_url: open?.pr_url ?? null,
    announced: false,
  };
  const confirm = async () => {
    if (open && (await publisher.openTip(open)) !== tip) throw new ProposalChanged();
  };
  const move = { branch: proposal.branch, from: tip, to: commit };
  await state.save("propose", { read, proposal, past: past.filter(isStillRelevant) }, { move, confirm });
  return commit;
}

async function learnFrom(parts: LearnParts, view: StateView, report: LearnReport): Promise<void> {
  const { host, settings, state, publisher, budget, reader } = parts;
  const tip = await syncProposal(parts);
  const { max_runs, min_runs } = settings.config.learn;
  const sources = { reader, isMerged: (run: Run) => publisher.holdsWorkOf(run) };
  const all = await survey(await finishedRuns(view, host.log), state.bookmark.read, sources, max_runs);
  await recordPulls(host, all);
  const read = marksAfter(state.bookmark.read, all);
  if (!all.some(({ isNew }) => isNew)) {
    // Saved so that a pull request whose change taught nothing is not fetched again.
    if (!isDeepStrictEqual(read, state.bookmark.read)) await state.save("read", { read });
    return;
  }
  if (all.length < min_runs) return void (report.outcome = "too_few_runs");

  budget.allowCall();
  const study = chooseStudy(all);
  const library = await readLibrary(host, state.bookmark, settings.commit, tip);
  const edits = await draftEdits(parts, view, study, library);
  const commit = edits.length > 0 ? await propose(parts, tip, edits, library, read) : null;
  if (commit === null) await state.save("read", { read });
  report.outcome = commit === null ? "nothing_learned" : "proposed";
  report.runs_read = study.runs.filter(({ isNew }) => isNew).map(({ run }) => run.issue_id);
  report.proposed = edits.map(({ path, text, reason, runs }) => ({ path, text, reason, runs }));
  if (commit !== null) await announce(parts, commit);
}

/** Reads the new runs, and adds what they teach to the one open proposal. `remote` is only for a local repository. */
export async function learn(host: Host, settings: Settings, remote: PushTarget | null = null): Promise<LearnReport> {
  const view = await host.store.read();
  const state = new LearnerState(host.store, await bookmarkIn(view));
  const budget = new LearnerBudget(state, settings.config.budget, spentToday(await view.queue(), new Date()));
  const publisher = new ProposalPublisher(host, settings.commit, remote);
  const reader = publisher.github && new FeedbackReader(publisher.github, host.log);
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
    await learnFrom({ host, settings, state, budget, publisher, reader }, view, report);
  } catch (error) {
    if (!(error instanceof RunHeld || error instanceof ProposalChanged)) throw error;
    // If the proposal was already pushed, it still counts: the learner that overtook this one will publish it.
    if (report.outcome !== "proposed") report.outcome = error instanceof RunHeld ? "held" : "overtaken";
  }
  const { branch = null, pr_url = null } = state.bookmark.proposal ?? {};
  return { ...report, branch, pr_url, cost_usd: budget.costUsd };
}
