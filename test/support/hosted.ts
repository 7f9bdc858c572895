/**
 * A repository on the GitHub stand-in with the open issue 1, a scripted model that its config points at, and Actions.
 *
 *   const project = await hostedProject({ script, config, files, settings, branch, ...the options of startActions });
 *
 * `script` and `config` are as in script.ts, `settings` are the GitHub stand-in's, and `redirects` is a function of the model.
 *
 * Parts    github (see github/index.ts), actions (see actions/index.ts), model
 * Events   Each starts a workflow run at once, and resolves to it when everything is idle. To step in meanwhile, await
 *          it later: the promise has the workflow run as `.run`.
 *            label(number = 1, { by, label }), unlabel(number), close(number), dispatch(number, { by }),
 *            say(body, { by, number }) (a comment), sweep(), send(event, payload, workflow)
 *          idle(); openIssue(fields) -> the number of one more such issue
 * Looking  state(id = "GH-1") -> the run, or null; stateFile(path); branches(); file(branch, path)
 *          comment(number = 1) -> the body of the issue's only comment
 * Config   configure(config) commits another to the default branch
 */
import { startActions } from "./actions/index.js";
import { startGitHub } from "./github/index.js";
import { harness } from "./local.js";
import { git, tempDir } from "./repository.js";
import { configFor, GREETER, ISSUE, scriptedModel } from "./script.js";

const CONFIG_PATH = ".github/harness.yml";

/** For tests in which the review rounds do not matter. */
export const ONE_ROUND = { agents: { reviewer: { min_iterations: 1 } } };

export async function hostedProject({ script, config, files, settings, branch = "main", redirects, ...options } = {}) {
  const model = await scriptedModel(script);
  const github = await startGitHub({
    files: { ...GREETER, [CONFIG_PATH]: configFor(model, config), ...files },
    defaultBranch: branch,
    ...settings,
  });
  const actions = startActions(github, { ...options, redirects: redirects?.(model) });
  const openIssue = (fields) => github.openIssue({ ...ISSUE, ...fields }).issue.number;
  openIssue();

  const settled = (run) =>
    Object.assign(
      actions.idle().then(() => run),
      { run },
    );
  const send = (...event) => settled(actions.trigger(...event));
  const file = (name, path) => git(github.gitDir, "show", `refs/heads/${name}:${path}`);
  const branches = () => git(github.gitDir, "for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");

  function stateFile(path) {
    if (!branches().includes("harness-state") || !git(github.gitDir, "ls-tree", "harness-state", path)) return null;
    return JSON.parse(file("harness-state", path));
  }

  return {
    github,
    actions,
    model,
    openIssue,
    send,
    label: (number = 1, { label, by } = {}) => send("issues", github.labelIssue(number, label, { by })),
    unlabel: (number = 1, { label, by } = {}) => send("issues", github.unlabelIssue(number, label, { by })),
    say: (body, { by, number = 1 } = {}) => send("issue_comment", github.commentOn(number, body, { by })),
    close: (number = 1) => send("issues", github.closeIssue(number)),
    dispatch: (number = 1, { by } = {}) => settled(actions.dispatch({ issue: String(number) }, { by })),
    sweep: (caller) => settled(actions.sweep(caller)),
    idle: actions.idle,
    state: (id = "GH-1") => stateFile(`runs/${id}.json`),
    stateFile,
    branches,
    file,
    comment(number = 1) {
      const bodies = github.comments(number).map(({ body }) => body);
      if (bodies.length !== 1) throw new Error(`Issue ${number} has ${bodies.length} comments:\n${bodies.join("\n")}`);
      return bodies[0];
    },
    configure: (changed) => github.commit(branch, { [CONFIG_PATH]: configFor(model, changed) }, "Configure Harness"),
  };
}

/** A maintainer's clone of a hosted project. */
export async function clonedProject({ env: own, ...options } = {}) {
  const project = await hostedProject({ config: ONE_ROUND, ...options });
  const { github } = project;
  const dir = tempDir();
  git(dir, "clone", "--quiet", github.gitDir, ".");
  git(dir, "remote", "set-url", "origin", `${github.serverUrl}/${github.repo}.git`);
  const env = {
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_TOKEN: github.addUser("maintainer", "admin"),
    TMPDIR: tempDir(),
    ...own,
  };
  return { ...project, dir, cli: (...args) => harness(args, { cwd: dir, env }) };
}
