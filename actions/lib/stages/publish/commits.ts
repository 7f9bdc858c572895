import { AUTHOR_FORM } from "../../config/sections.js";
import { AUTHOR, changesBetween, commitTree, withKeyFile } from "../../git/commits.js";
import { commitMessage, type CommitKind } from "../../report/commit-message.js";
import type { Job } from "../job/job.js";
import { conventionOf } from "./convention.js";
import { disclose } from "./disclose.js";

const UNVERIFIED =
  "The commits are signed, but GitHub verifies a signature only for the account that owns the key. " +
  "Set commits.author to that account's name and address.";

export interface CommitOrder {
  /** A tree, or a commit whose tree is meant. */
  tree: string;
  /** The branch's own side first. */
  parents: string[];
  kind: CommitKind;
  /** What a fix does, in a few words and in the imperative. */
  summary?: string;
}

/** Git drops punctuation around a name, and a sign-off must match what is left. */
function authorIn(written = ""): typeof AUTHOR {
  const { name = AUTHOR.name, email = AUTHOR.email } = AUTHOR_FORM.exec(written)?.groups ?? {};
  return { name: name.replace(/^[\s.,:;"'\\]+|[\s.,:;"'\\]+$/g, ""), email };
}

/**
 * A commit for the pull request's branch, with the message, author, sign-off and signature that the house asks for.
 * Only the reconcile stage has the signing key. Made again after the same review it is the same commit, unless the key is
 * of a kind that never signs the same way twice.
 */
export async function publishedCommit(job: Job, { parents, kind, summary, ...order }: CommitOrder): Promise<string> {
  const { run, config } = job;
  const { git, secrets, signingKey } = job.host;
  const tree = await git.treeOf(order.tree);
  const paths = (await changesBetween(git, parents[0] ?? run.base_commit, tree)).map(({ path }) => path);
  const facts = secrets.redactAll({ kind, paths, summary });
  const { name, email } = authorIn(config.commits.author);
  const signOff = config.commits.sign_off ? `\nSigned-off-by: ${name} <${email}>\n` : "";
  const message = commitMessage(secrets.redactAll(run), facts, await conventionOf(job)) + signOff;
  const date = new Date(run.review_history.at(-1)?.timestamp ?? run.started_at);

  const commit = (keyFile?: string) => commitTree(git, tree, parents, message, date, { name, email, keyFile });
  if (!signingKey) return commit();
  disclose(job, UNVERIFIED, config.commits.author === undefined);
  return withKeyFile(signingKey, commit);
}
