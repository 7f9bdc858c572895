export const OWNER = "maintainer";
export const JOB_USER = "github-actions[bot]";

/** All that the stand-in knows, apart from the git repository. Records have the shape of GitHub's replies. */
export function createWorld({ serverUrl, gitDir, defaultBranch }) {
  const repo = `${OWNER}/widgets`;
  let lastId = 1000;
  let lastSecond = 0;

  const world = {
    serverUrl,
    repo,
    gitDir,
    users: new Map(),
    /** Tokens with permissions of their own: a job's, or an app installation's. */
    grants: new Map(),
    apps: [],
    /** Pull requests are issues too, and share their numbers. */
    issues: [],
    comments: [],
    pulls: [],
    workflowRuns: new Map(),
    dispatches: [],
    cancels: [],
    settings: {
      actionsMayOpenPulls: true,
      rejectedBranches: [],
      rejectWorkflowChanges: false,
      deniedPermissions: [],
      workflows: null,
      workflowStates: {},
      pageSize: 100,
    },

    nextId: () => ++lastId,

    /** GitHub tells time in whole seconds. Here each event gets its own, unless it asks to share the last. */
    now({ sameSecond = false } = {}) {
      if (!sameSecond) lastSecond = Math.max(lastSecond + 1, Math.floor(Date.now() / 1000));
      return new Date(lastSecond * 1000).toISOString().replace(".000", "");
    },

    addUser(login, permission) {
      const id = world.users.get(login)?.account.id ?? world.nextId();
      const account = { login, id, type: login.endsWith("[bot]") ? "Bot" : "User" };
      const token = `${account.type === "Bot" ? "ghs" : "ghp"}_standInToken${id}`;
      world.users.set(login, { account, permission, token });
      return token;
    },

    /** A login that nobody has added is a stranger's. */
    account(login) {
      if (!world.users.has(login)) world.addUser(login, "none");
      return world.users.get(login).account;
    },

    addIssue({ title, body, by, isPull = false }) {
      const number = world.issues.length + 1;
      const html_url = `${serverUrl}/${repo}/${isPull ? "pull" : "issues"}/${number}`;
      const data = { id: world.nextId(), number, html_url, title, body: body || null, state: "open", labels: [] };
      Object.assign(data, { user: world.account(by), created_at: world.now() }, isPull && { pull_request: {} });
      const issue = { data, timeline: [], lastEdit: null, deleted: false };
      world.issues.push(issue);
      return issue;
    },

    /** GitHub counts the open blockers in every copy of an issue that it sends. */
    countBlockers() {
      for (const { data, links } of world.issues.filter(({ links }) => links?.blockedBy.length)) {
        const open = links.blockedBy.filter((number) => world.issues[number - 1].data.state === "open");
        const counts = { blocked_by: open.length, total_blocked_by: links.blockedBy.length };
        data.issue_dependencies_summary = { ...counts, blocking: 0, total_blocking: 0 };
      }
    },

    addComment(issueNumber, body, by) {
      const comment = { id: world.nextId(), body, user: world.account(by), created_at: world.now() };
      comment.updated_at = comment.created_at;
      comment.html_url = `${serverUrl}/${repo}/issues/${issueNumber}#issuecomment-${comment.id}`;
      comment.issue_url = `${serverUrl}/repos/${repo}/issues/${issueNumber}`;
      world.comments.push({ issueNumber, data: comment });
      return comment;
    },

    commentsOn: (number) => world.comments.filter(({ issueNumber }) => issueNumber === number).map(({ data }) => data),

    deleteComment(id) {
      world.comments = world.comments.filter(({ data }) => data.id !== id);
    },

    addPull({ title = "A pull request", body, head, base = defaultBranch, by = OWNER, fork = false, draft = false }) {
      const { id, number, html_url, user } = world.addIssue({ title, body, by, isPull: true }).data;
      const source = fork ? { id: world.nextId(), full_name: `${by}/widgets`, owner: user } : world.repository;
      const side = (ref, repository) => ({ ref, label: `${repository.owner.login}:${ref}`, repo: repository });
      const pull = { id, number, html_url, user, title, body: body ?? null, state: "open", merged: false, draft };
      world.pulls.push({ ...pull, head: side(head, source), base: side(base, world.repository) });
      return world.pulls.at(-1);
    },

    setWorkflowRun(id, fields = {}) {
      const before = world.workflowRuns.get(id) ?? { id, status: "in_progress", conclusion: null, run_attempt: 1 };
      const { attempt = before.run_attempt, ...rest } = fields;
      world.workflowRuns.set(id, { ...before, ...rest, run_attempt: attempt });
    },
  };

  world.addUser(OWNER, "admin");
  world.repository = {
    id: world.nextId(),
    name: "widgets",
    full_name: repo,
    owner: world.account(OWNER),
    html_url: `${serverUrl}/${repo}`,
    clone_url: `${serverUrl}/${repo}.git`,
    default_branch: defaultBranch,
    has_issues: true,
  };
  return world;
}
