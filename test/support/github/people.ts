import { OWNER } from "./world.js";

/** What people do to issues. Each action returns the payload of the `issues` webhook that it causes. */
export function issueActions(world) {
  const find = (number) => world.issues[number - 1];

  function payload(action, issue, by, extra) {
    const { repository } = world;
    return structuredClone({ action, issue: issue.data, repository, sender: world.account(by), ...extra });
  }

  function record(issue, event, by, extra) {
    issue.timeline.push({ id: world.nextId(), event, actor: world.account(by), created_at: world.now(), ...extra });
  }

  function labelIssue(number, name = "harness-ready", { by = OWNER } = {}) {
    const issue = find(number);
    const label = { name, color: "0e8a16" };
    if (!issue.data.labels.some((present) => present.name === name)) {
      issue.data.labels.push(label);
      record(issue, "labeled", by, { label });
    }
    return payload("labeled", issue, by, { label });
  }

  function setState(number, state, action, { by = OWNER } = {}) {
    const issue = find(number);
    issue.data.state = state;
    world.countBlockers();
    for (const pull of world.pulls) if (pull.number === number) pull.state = state;
    record(issue, action, by);
    return payload(action, issue, by);
  }

  return {
    labelIssue,
    closeIssue: (number, options) => setState(number, "closed", "closed", options),
    mergePull(number, options) {
      world.pulls.find((pull) => pull.number === number).merged = true;
      return setState(number, "closed", "closed", options);
    },
    reopenIssue: (number, options) => setState(number, "open", "reopened", options),

    openIssue({ title = "An issue", body = "", labels = [], by = OWNER } = {}) {
      const issue = world.addIssue({ title, body, by });
      for (const label of labels) labelIssue(issue.data.number, label, { by });
      return payload("opened", issue, by);
    },

    unlabelIssue(number, name = "harness-ready", { by = OWNER } = {}) {
      const issue = find(number);
      const label = { name, color: "0e8a16" };
      issue.data.labels = issue.data.labels.filter((present) => present.name !== name);
      record(issue, "unlabeled", by, { label });
      return payload("unlabeled", issue, by, { label });
    },

    editIssue(number, { title, body, by = OWNER, sameSecond }) {
      const issue = find(number);
      const changes = {};
      if (title !== undefined) {
        changes.title = { from: issue.data.title };
        record(issue, "renamed", by, { rename: { from: issue.data.title, to: title } });
        issue.data.title = title;
      }
      if (body !== undefined) {
        changes.body = { from: issue.data.body ?? "" };
        issue.lastEdit = { at: world.now({ sameSecond }), editor: world.account(by) };
        issue.data.body = body || null;
      }
      return payload("edited", issue, by, { changes });
    },

    /** The payload is the `issue_comment` webhook's. */
    commentOn(number, body, { by = OWNER } = {}) {
      return payload("created", find(number), by, { comment: world.addComment(number, body, by) });
    },

    editComment(id, body, { by = OWNER } = {}) {
      const { issueNumber, data } = world.comments.find((comment) => comment.data.id === id);
      const changes = { body: { from: data.body } };
      Object.assign(data, { body, updated_at: world.now() });
      return payload("edited", find(issueNumber), by, { comment: data, changes });
    },

    deleteIssue(number, { by = OWNER } = {}) {
      find(number).deleted = true;
      return payload("deleted", find(number), by);
    },
  };
}
