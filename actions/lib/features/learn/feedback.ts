import { Failure } from "../../base/failure.js";
import type { Log } from "../../report/log.js";
import type { Run } from "../../run/schema.js";
import type { GitHub } from "../../trackers/github/github.js";
import type { Remark } from "../../trackers/github/pull-history.js";
import type { PullDetails } from "../../trackers/github/pull-reviews.js";

const MOST_AUTHORS = 100;
const THREAD_PAGES = 3;

/** Something that a person with write access said or did on a pull request. */
export interface Feedback extends Remark {
  /** The file and line of a review thread. */
  place?: string;
}

export interface PullFeedback {
  /** Null when the pull request is gone. */
  details: PullDetails | null;
  feedback: Feedback[];
  /** False if GitHub refused a part. */
  isWhole: boolean;
}

/** Reads what maintainers said on runs' pull requests. An outage throws, so that it is never taken for silence. */
export class FeedbackReader {
  private readonly writers = new Map<string, boolean>();
  private hasWarned = false;

  constructor(
    readonly github: GitHub,
    private readonly log: Log,
  ) {}

  async read(run: Run, number: number): Promise<PullFeedback> {
    const { github } = this;
    const details = await github.pullDetails(number);
    if (details === null) return { details, feedback: [], isWhole: true };
    const { published_commits: own, follow } = run;
    const isAllOwn = own.includes(details.head) && !follow.stacked_commits.includes(details.head);
    const parts = await Promise.all(
      [
        github.reviewRemarks(number),
        this.threadRemarks(number),
        github.conversationRemarks(number),
        ...(isAllOwn ? [] : [github.commitRemarks(number)]),
      ].map((part) => this.unlessRefused(part)),
    );

    let isWhole = !parts.includes(null);
    const feedback: Feedback[] = [];
    for (const remark of parts.flatMap((part) => part ?? [])) {
      const { by, text, commit = "" } = remark;
      // From a terminal, Harness comments and commits under a person's name.
      if (by === null || text.trim() === "" || text.startsWith("<!-- harness:") || own.includes(commit)) continue;
      const writes = await this.canWrite(by);
      if (writes) feedback.push(remark);
      else if (writes === null) isWhole = false;
    }
    return { details, feedback, isWhole };
  }

  private async threadRemarks(number: number): Promise<Feedback[]> {
    return (await this.github.threads(number, THREAD_PAGES)).flatMap(({ file, line, comments }) =>
      comments.map(({ author, byApp, body }) => ({
        kind: "commented",
        by: byApp ? null : author,
        text: body,
        place: line === null ? file : `${file}:${line}`,
      })),
    );
  }

  /** Null once too many people have been asked about. */
  private async canWrite(login: string): Promise<boolean | null> {
    if (!this.writers.has(login) && this.writers.size < MOST_AUTHORS)
      this.writers.set(login, await this.github.canWrite(login));
    return this.writers.get(login) ?? null;
  }

  /** A refusal does not pass by itself, so the learner goes on with what it may read. */
  private async unlessRefused(part: Promise<Feedback[]>): Promise<Feedback[] | null> {
    try {
      return await part;
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== "setting") throw error;
      if (!this.hasWarned) this.log.warn(`The learner misses some of what maintainers said. ${error.message}`);
      this.hasWarned = true;
      return null;
    }
  }
}
