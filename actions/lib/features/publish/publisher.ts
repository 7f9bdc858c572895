import { Failure } from "../../base/failure.js";
import { once } from "../../base/once.js";
import type { Config } from "../../config/schema.js";
import { AUTHOR_FORM } from "../../config/value-types.js";
import { AUTHOR, changesBetween, commitTree } from "../../git/commits.js";
import { withKeyFile } from "../../git/signing.js";
import type { Host } from "../../runtime/host.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import type { CommitStatus, PullRequestDraft } from "../../trackers/github/pull-request.js";
import { commitMessage, type CommitKind } from "./commit-message.js";
import { conventionAt } from "./convention.js";
import { pullDraft } from "./pull-request.js";

const UNVERIFIED =
  "The commits are signed, but GitHub verifies a signature only for the account that owns the key. " +
  "Set commits.author to that account's name and address.";

const NO_STATUS =
  "The commit status `harness` could not be set. Give the workflow `statuses: write`, " +
  "or set pull_request.status to false.";

interface CommitRequest {
  /** A tree, or a commit whose tree is meant. */
  tree: string;
  /** The branch's own parent comes first. */
  parents: string[];
  kind: CommitKind;
}

/** Git drops punctuation around a name, and a sign-off must match what is left. */
function authorIn(written = ""): typeof AUTHOR {
  const { name = AUTHOR.name, email = AUTHOR.email } = AUTHOR_FORM.exec(written)?.groups ?? {};
  return { name: name.replace(/^[\s.,:;"'\\]+|[\s.,:;"'\\]+$/g, ""), email };
}

export interface PublishParts extends Pick<Host, "repo" | "github" | "log" | "secrets"> {
  config: Config;
  writer: RunWriter;
}

/** Makes a run's commits, pull request text and commit status, in the repository's own conventions. */
export class Publisher {
  private readonly convention = once(() =>
    conventionAt(this.parts, this.parts.writer.run.base_commit, this.parts.config),
  );

  constructor(private readonly parts: PublishParts) {}

  /**
   * Makes a commit for the pull request's branch. Repeating this after the same review gives the same commit, unless
   * the signing key's signatures are not deterministic.
   */
  async commit({ parents, kind, ...request }: CommitRequest): Promise<string> {
    const { repo, secrets, config, writer } = this.parts;
    const { git, signingKey } = repo;
    const { run } = writer;
    const tree = await git.treeOf(request.tree);
    const paths = (await changesBetween(git, parents[0] ?? run.base_commit, tree)).map(({ path }) => path);
    const facts = secrets.redactAll({ kind, paths });
    const { name, email } = authorIn(config.commits.author);
    const signOff = config.commits.sign_off ? `\nSigned-off-by: ${name} <${email}>\n` : "";
    const message = commitMessage(secrets.redactAll(run), facts, await this.convention()) + signOff;
    const date = new Date(run.review_history.at(-1)?.timestamp ?? run.started_at);
    const commit = (keyFile?: string) => commitTree(git, tree, parents, message, date, { name, email, keyFile });
    if (!signingKey) return commit();
    writer.notice(UNVERIFIED, config.commits.author === undefined);
    return withKeyFile(signingKey, commit);
  }

  async pullRequest(): Promise<PullRequestDraft> {
    const { writer } = this.parts;
    const context = { ...this.parts, convention: await this.convention(), note: (text: string) => writer.notice(text) };
    return pullDraft(context, writer.run);
  }

  /** Sets the commit status `harness`. If the token may not, the run gets a notice and goes on. */
  async setStatus(status: CommitStatus): Promise<void> {
    const { github, secrets, log, config, writer } = this.parts;
    try {
      if (config.pull_request.status)
        await github?.setStatus({ ...status, description: secrets.redact(status.description) });
      writer.notice(NO_STATUS, false);
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== "setting") throw error;
      log.info(error.message);
      writer.notice(NO_STATUS);
    }
  }
}
