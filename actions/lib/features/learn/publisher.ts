import { Failure } from "../../base/failure.js";
import type { Branches } from "../../git/branches.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../../runtime/host.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { Proposal } from "./bookmark.js";
import { LESSONS_TITLE, lessonsBody } from "./wording.js";

/** The remote of a local repository. */
export interface PushTarget {
  github: GitHub | null;
  /** Where the proposal's branch is pushed; null keeps it local. */
  branches: Branches | null;
}

/** Publishes proposals as pull requests or local branches, and finds out what people decided about published work. */
export class ProposalPublisher {
  readonly github: GitHub | null;
  private readonly opensPulls: boolean;

  constructor(
    private readonly host: Host,
    /** The default branch's tip. */
    private readonly base: string,
    private readonly remote: PushTarget | null,
  ) {
    this.github = host.github ?? remote?.github ?? null;
    this.opensPulls = host.github !== null || Boolean(remote?.github && remote.branches);
  }

  /** Whether the default branch holds the run's last commit. */
  async holdsWorkOf(run: Run): Promise<boolean> {
    const commit = run.published_commits.at(-1);
    return commit !== undefined && this.contains(this.base, commit);
  }

  /** The tip of the proposal's branch, or null once people have merged it, closed it or deleted the branch. */
  async openTip(proposal: Proposal): Promise<string | null> {
    // Look it up by branch, since a crash may have come between opening the pull request and saving its URL.
    const pull = this.opensPulls || proposal.pr_url !== null ? await this.github?.pullOf(proposal.branch) : null;
    if (pull && pull.state !== "open") return null;
    const tip = await this.host.repo.branches.tip(proposal.branch);
    if (pull && tip === null && this.host.github === null) {
      const problem = `${pull.url} is open, and its branch ${proposal.branch} is gone from this repository.`;
      throw new Failure("state", `${problem} Fetch the branch again, or close the pull request.`);
    }
    return tip === null || pull || !(await this.isMerged(proposal, tip)) ? tip : null;
  }

  /** Brings the remote's branch and the pull request up to date. Returns the URL when it wrote the pull request. */
  async announce(proposal: Proposal, tip: string): Promise<string | null> {
    const { repo } = this.host;
    if (this.remote?.branches) await this.push(this.remote.branches, proposal.branch, tip);
    if (proposal.announced || !this.opensPulls || this.github === null) return null;
    const files = new Set(await repo.git.listFiles(tip));
    const body = lessonsBody(proposal.changes.filter(({ path }) => files.has(path)));
    return this.github.publish({ head: proposal.branch, base: await repo.defaultBranch(), title: LESSONS_TITLE, body });
  }

  private async push(branches: Branches, branch: string, tip: string): Promise<void> {
    const from = await branches.peek(branch);
    if (from === tip) return;
    if (from !== null && !(await this.contains(tip, from))) {
      throw new Failure(
        "branch_taken",
        `The remote's ${branch} holds commits that the local one lacks, and Harness never overwrites those. ` +
          "Pull them into the local branch, then run again.",
      );
    }
    const result = await branches.move([{ branch, from, to: tip }]);
    if (result.outcome === "moved" || (await branches.peek(branch)) === tip) return;
    throw new Failure("network", `Could not push ${branch}. Run again.\n\n${result.detail}`);
  }

  /** Compares the files too, since a squash merge leaves no trace in the history. */
  private async isMerged({ changes }: Proposal, tip: string): Promise<boolean> {
    const paths = changes.map(({ path }) => `:(top,literal)${path}`);
    const differences = await this.host.repo.git.text(["diff-tree", "-r", this.base, tip, "--", ...paths]);
    return differences === "" || this.contains(this.base, tip);
  }

  private async contains(tip: string, commit: string): Promise<boolean> {
    const result = await this.host.repo.git.attempt(["merge-base", "--is-ancestor", "--end-of-options", commit, tip]);
    return result.code === 0;
  }
}
