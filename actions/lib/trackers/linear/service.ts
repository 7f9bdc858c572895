import { Failure, unlessRefused } from "../../base/failure.js";
import { externalRunId } from "../../run/names.js";
import type { Item, OpenService } from "../external/service.js";
import { hasLabel } from "../tracker.js";
import { issueUrl } from "./address.js";
import { allPages, Api } from "./api.js";
import { Comments } from "./comments.js";
import { Images } from "./images.js";
import { Issues, noIssueAt, notDone, organisationIn } from "./issues.js";
import { fromLinear } from "./markdown.js";
import * as operations from "./operations.js";
import type { IssueNode } from "./operations.js";
import { isReady, nameOf, vouchedAt, type Readiness } from "./trust.js";

/** Teams name their own statuses, but each has one of Linear's types. */
const CLOSED_TYPES = ["completed", "canceled", "duplicate"];

/** By Linear's number for each. 0 is "No priority". */
const PRIORITIES = [undefined, "Urgent", "High", "Medium", "Low"];

/** Linear states no limit. This takes the longest text that Harness writes anywhere, with its name. */
const LONGEST_COMMENT = 66_000;

function isClosed({ state, archivedAt, trashed }: Pick<IssueNode, "state" | "archivedAt" | "trashed">): boolean {
  return Boolean(archivedAt || trashed) || CLOSED_TYPES.includes(state?.type ?? "");
}

export const openLinear: OpenService<"linear"> = (settings, token) => {
  const api = new Api(settings, token);
  const issues = new Issues(api);
  const images = new Images(issues, settings.api_url);
  const comments = new Comments(issues, images, settings.trusted, token);
  const knownTeams = new Set<string>();

  async function labelsOf({ id, labels }: IssueNode): Promise<string[]> {
    const all = labels?.pageInfo?.hasNextPage ? await issues.listById(id, operations.LIST_LABELS) : labels?.nodes;
    return (all ?? []).map(({ name }) => name);
  }

  const readinessOf = ({ state }: IssueNode, labels: string[]): Readiness => ({
    labels: settings.labels.filter((label) => hasLabel(labels, label)),
    status: state && hasLabel(settings.statuses, state.name) ? state.name : null,
  });

  async function itemOf(issue: IssueNode, foundAt?: string): Promise<Item> {
    const organisation =
      organisationIn(issue.url) ?? organisationIn(foundAt) ?? (await issues.viewer())?.organization?.urlKey;
    if (!organisation) throw new Failure("setting", `Linear gave no address for ${issue.identifier}. Check api_url.`);
    const labels = await labelsOf(issue);
    return {
      url: issueUrl(organisation, issue.identifier),
      formerIds: issue.previousIdentifiers?.map((key) => externalRunId("linear", key)),
      title: issue.title,
      body: fromLinear(issue.description ?? "", (image) => images.addressOf(issue.id, image)),
      state: isClosed(issue) ? "closed" : "open",
      labels,
      priority: PRIORITIES[issue.priority ?? 0],
      author: nameOf(issue.creator),
      isReady: isReady(readinessOf(issue, labels)),
    };
  }

  /** A mistyped key would otherwise look like a team with nothing to do. */
  async function requireTeam(key: string): Promise<void> {
    const teams = await api.ask(operations.FIND_TEAM, { key }).catch(unlessRefused);
    if (teams?.nodes.length === 0)
      throw new Failure("config", `Linear has no team ${key} that the token may read. Check tracker.linear.watch.`);
  }

  return {
    async account() {
      const viewer = await issues.viewer();
      return [nameOf(viewer) ?? "an unnamed account", viewer?.organization?.urlKey].filter(Boolean).join(" in ");
    },

    async item(url) {
      const issue = await issues.find(url, operations.READ_ISSUE);
      return issue && itemOf(issue, url);
    },

    async readyIn(place) {
      const key = place.toUpperCase();
      const or = [
        ...settings.labels.map((name) => ({ labels: { name: { eqIgnoreCase: name } } })),
        ...settings.statuses.map((name) => ({ state: { name: { eqIgnoreCase: name } } })),
      ];
      if (or.length === 0) return [];
      const filter = { team: { key: { eq: key } }, state: { type: { nin: CLOSED_TYPES } }, or };
      const found = await allPages((after) => api.ask(operations.LIST_ISSUES, { filter, after }));
      if (found.length === 0 && !knownTeams.has(key)) await requireTeam(key);
      knownTeams.add(key);
      found.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
      return Promise.all(found.map((issue) => itemOf(issue)));
    },

    async place(name) {
      const teams = await api.ask(operations.LIST_TEAM_STATES, { key: name.toUpperCase() }).catch(unlessRefused);
      const states = teams?.nodes[0]?.states;
      return {
        exists: teams && states !== undefined,
        statuses: states?.nodes.map((state) => state.name) ?? [],
        isComplete: states !== undefined && !states.pageInfo?.hasNextPage,
      };
    },

    async vouchedAt(url, noHistory) {
      const issue = await issues.find(url, operations.READ_ORIGIN);
      if (issue === null) return null;
      const history = await issues.list(url, operations.LIST_HISTORY).catch((error) => unlessRefused(error, noHistory));
      return history && vouchedAt(settings.trusted, issue, readinessOf(issue, await labelsOf(issue)), history);
    },

    async blockers(url) {
      const relations = await issues.list(url, operations.LIST_RELATIONS).catch(unlessRefused);
      // Only a refusal of the relations themselves is let pass. A bad token or address fails this read too.
      if (relations === null) await issues.find(url, operations.READ_ISSUE);
      return (relations ?? [])
        .filter(({ type }) => type === "blocks")
        .map(({ issue }) => ({
          name: issue.identifier,
          id: externalRunId("linear", issue.identifier),
          isClosed: isClosed(issue),
        }));
    },

    attachments: (url) => images.attachedTo(url),
    image: (address, limits) => images.load(address, limits),

    async setStatus(url, status) {
      const { id, state, team } = await issues.read(url, operations.LIST_STATES);
      if (state && hasLabel([state.name], status)) return;
      const states = await allPages(
        async (after) => (after ? (await issues.read(url, operations.LIST_STATES, after)).team : team).states,
      );
      const wanted = states.find(({ name }) => hasLabel([name], status));
      if (!wanted) {
        const problem = `The team of ${url} has no status "${status}"`;
        throw new Failure("config", `${problem}. Use one of: ${states.map(({ name }) => name).join(", ")}.`);
      }
      const moved = await api.ask(operations.SET_STATE, { id, input: { stateId: wanted.id } });
      if (!moved?.success) throw moved ? notDone("set the status") : noIssueAt(url);
    },

    longestComment: LONGEST_COMMENT,
    comments: (url) => comments.list(url),
    addComment: (url, markdown, name) => comments.add(url, markdown, name),
    editComment: (url, id, markdown) => comments.edit(url, id, markdown),
    removeComment: (_url, id) => comments.remove(id),
  };
};
