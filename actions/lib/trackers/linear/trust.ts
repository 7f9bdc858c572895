// Who may start and steer a run in Linear, and whether such a person asked for one on an issue as it now reads.
import type { ServiceSettings } from "../external/service.js";
import { hasLabel } from "../tracker.js";
import type { Change, IssueWithOrigin, User } from "./operations.js";

type Trusted = ServiceSettings<"linear">["trusted"];

export const nameOf = (user?: User | null) => user?.displayName ?? user?.name ?? user?.email ?? null;

/** `through` is the integration, if any, that acted under the user's name. What it carries may be anyone's words. */
export function isTrusted(trusted: Trusted, user: User | null | undefined, through?: unknown): boolean {
  if (!user || through || user.guest || user.app || user.active === false) return false;
  return trusted?.some((email) => email.toLowerCase() === user.email?.toLowerCase()) ?? true;
}

/** The configured labels that an issue has, and its status if that is a configured one. */
export interface Readiness {
  labels: string[];
  status: string | null;
}

export const isReady = ({ labels, status }: Readiness) => labels.length > 0 || status !== null;

export function vouchedAt(
  trusted: Trusted,
  issue: IssueWithOrigin,
  readiness: Readiness,
  history: Change[],
): Date | null {
  const changes = history.toSorted((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
  const isByTrusted = ({ actor, botActor }: Change) => isTrusted(trusted, actor, botActor);

  // Linear logs nothing for what an issue was given in its first minutes, so that counts as its creator's doing.
  const through = issue.botActor ?? issue.externalUserCreator ?? issue.integrationSourceType;
  const creation = { at: issue.createdAt, counts: isTrusted(trusted, issue.creator, through) };
  const requestIn = (change?: Change) => (change ? { at: change.createdAt, counts: isByTrusted(change) } : creation);

  const adds = (label: string) => (change: Change) =>
    hasLabel(change.addedLabels?.map(({ name }) => name) ?? [], label);
  const requests = readiness.labels.map((label) => requestIn(changes.findLast(adds(label))));
  if (readiness.status !== null) requests.push(requestIn(changes.findLast(({ toState }) => toState)));
  if (!isReady(readiness)) requests.push(creation);
  const askedAt = Math.max(...requests.filter(({ counts }) => counts).map(({ at }) => at.getTime()));
  if (askedAt === -Infinity) return null;

  // One entry gathers edits that are close in time, by one person or several. `updatedAt` is the last of them.
  const isForeignEdit = (change: Change) => {
    const editors = change.descriptionUpdatedBy ?? [];
    const actorEdited = Boolean(change.toTitle) || (change.updatedDescription && editors.length === 0);
    return (actorEdited && !isByTrusted(change)) || editors.some((one) => !isTrusted(trusted, one, change.botActor));
  };
  const since = changes.filter(({ createdAt, updatedAt }) => (updatedAt ?? createdAt).getTime() >= askedAt);
  return since.some(isForeignEdit) ? null : new Date(askedAt);
}
