import type { ServiceSettings } from "../external/service.js";
import { hasLabel } from "../tracker.js";
import type { Change, Issue, User } from "./replies.js";

type Settings = Pick<ServiceSettings<"jira">, "labels" | "statuses" | "trusted" | "watch">;
type FieldChange = Change["items"][number];

/** A licensed user: no customer of a service desk, no app and no anonymous visitor. */
export function isTrusted(user: User | null | undefined, { trusted }: Pick<Settings, "trusted">): boolean {
  if (!user || (user.accountType ?? "atlassian") !== "atlassian" || user.active === false) return false;
  return trusted?.includes(user.accountId ?? "") ?? true;
}

/** Anyone can be named as the reporter, so that counts only where Jira does not give the creator. */
export const creatorOf = ({ fields }: Issue) => (fields.creator === undefined ? fields.reporter : fields.creator);

const fieldOf = ({ field, fieldId }: FieldChange) => (fieldId ?? field).toLowerCase();

/** For each label or status that makes the issue ready, a test for the change that gave it. */
function reasonsOf({ fields }: Issue, { labels, statuses }: Settings): ((change: FieldChange) => boolean)[] {
  const reasons = labels
    .filter((label) => hasLabel(fields.labels, label))
    .map((label) => (change: FieldChange) => {
      const [had, has] = [change.fromString, change.toString].map((all) => hasLabel(all.split(" "), label));
      return fieldOf(change) === "labels" && !had && has === true;
    });
  if (!hasLabel(statuses, fields.status?.name ?? "")) return reasons;
  return [...reasons, (change) => fieldOf(change) === "status"];
}

const isMove = (item: FieldChange) => ["key", "issuekey"].includes(fieldOf(item));

/** The keys that an issue had in other projects. */
export const formerKeysIn = (changes: Change[]) =>
  changes.flatMap(({ items }) => items.filter(isMove).flatMap(({ fromString }) => /^\w+-\d+$/.exec(fromString) ?? []));

export const isReady = (issue: Issue, settings: Settings) => reasonsOf(issue, settings).length > 0;

/** An image is read as the text is, so attaching one is an edit. */
const EDITS = ["summary", "description", "attachment"];

/** As `Service.vouchedAt`. `changelog` is all of the issue's changes. */
export function vouchedAt(issue: Issue, changelog: Change[], settings: Settings): Date | null {
  const creation = { author: creatorOf(issue), created: issue.fields.created, items: [] };
  const history = [creation, ...changelog.toSorted((a, b) => a.created.getTime() - b.created.getTime())];
  const isEditedByStranger = ({ author, items }: (typeof history)[number]) =>
    !isTrusted(author, settings) && items.some((item) => EDITS.includes(fieldOf(item)));
  // An issue that came without its changes has no `formerIds`, so its new key would start a second run.
  const leavesWatchedProject = (item: FieldChange) =>
    !issue.changelog && isMove(item) && hasLabel(settings.watch, item.fromString.replace(/-\d+$/, ""));

  // What no change gave, the issue has had from its creation.
  const requests = reasonsOf(issue, settings).map((gave) =>
    Math.max(
      0,
      history.findLastIndex(({ items }) => items.some(gave)),
    ),
  );
  const asked = (requests.length > 0 ? requests : [0]).filter((at) => isTrusted(history[at]!.author, settings));
  if (asked.length === 0) return null;
  const since = history.slice(Math.max(...asked));
  const isVoid = since.some((change) => isEditedByStranger(change) || change.items.some(leavesWatchedProject));
  return isVoid ? null : since[0]!.created;
}
