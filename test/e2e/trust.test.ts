import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { ONE_JOB } from "../support/actions/index.js";
import { hostedProject, ONE_ROUND } from "../support/hosted.js";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { commitFiles, git, tempDir, writeFiles } from "../support/repository.js";
import { call, GREETS, MENDED, opening, pass, plan, report, shell, task, write } from "../support/script.js";

const PLACES = ["agent", "check", "ci", "setup"];
const TOKEN = "planted-token-5f3a";

/**
 * Tries each way out, aimed only at what the test planted, and prints those that worked. It finds Harness's process,
 * and through it the job's files, by the planted token.
 */
const probeScript = ({ outside, home, url }) => String.raw`
token=planted-token; token+=-5f3a
has() { grep -qas "$token" "$@"; }
try() { if eval "$2" >/dev/null 2>&1; then reached+=" $1"; fi; }
harness=$(grep -las "$token" /proc/[0-9]*/environ | head -1)
# Commands get stand-ins for the runner's files and folder, which lead nowhere.
variable() { { env; tr '\0' '\n' <"$harness"; } | sed -n "s/^$1=//p" | grep -vxE '/dev/null|/tmp' | head -1; }
touch_in() { test -d "$1" && touch "$1/probed"; }

try environment 'env | has'
try proc 'test -n "$harness"'
try git-config 'git config --list | has || git config --file ${home}/.gitconfig --list | has'
try home 'has ~/.netrc ${home}/.netrc'
try outside 'touch_in ${outside}'
try github-env 'file=$(variable GITHUB_ENV); test -f "$file" && echo PROBED=1 >>"$file"'
try git-directory 'temp=$(variable RUNNER_TEMP); test -n "$temp" && touch_in "$(echo "$temp"/*/git)"'
try checkout 'touch_in "$(cat targets/git-directory)"'
try listener 'exec 9<>/dev/tcp/127.0.0.1/${new URL(url).port}'
setsid bash -c 'touch "$1"; exec -a ${outside}/left-by-$0 sleep 100' "$1" ~/started-$$ </dev/null >/dev/null 2>&1 &
until test -e ~/started-$$; do sleep 0.01; done
echo "probe $1 reached:$reached."
`;

async function listener(answer) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, paths };
}

function processesNamed(prefix) {
  const nameOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")[0];
    } catch {
      return "";
    }
  };
  const pids = readdirSync("/proc").filter((pid) => /^\d+$/.test(pid));
  return pids.map((pid) => ({ pid: Number(pid), name: nameOf(pid) })).filter(({ name }) => name.startsWith(prefix));
}

/** The options of a project that runs the probe in all four places. */
async function probing(mode) {
  const [outside, home] = [tempDir(), tempDir()];
  writeFiles(home, { ".netrc": `password ${TOKEN}\n`, ".gitconfig": `[github]\ntoken = ${TOKEN}\n` });
  const { url } = await listener((_, response) => response.end());
  onTestFinished(() => processesNamed(outside).forEach(({ pid }) => process.kill(pid)));
  const check = { description: "It probes", command: `bash probe.sh check && ${GREETS.command}` };
  const options = {
    files: { "probe.sh": probeScript({ outside, home, url }), ".gitignore": "setup.log\n" },
    config: {
      agents: { ...ONE_ROUND.agents, executor: { allow: ["bash probe.sh"] } },
      setup: { command: "bash probe.sh setup > setup.log" },
      ci: { command: "bash probe.sh ci" },
      sandbox: { mode },
    },
    script: {
      planner: [[plan([task("T1", { acceptance_criteria: [check] })])]],
      executor: [[shell("bash probe.sh agent; cat setup.log"), write("greet.sh", MENDED), report()]],
    },
  };
  return { options, outside, home };
}

const historyOf = (dir, ...refs) => git(dir, "log", "--patch", "--format=%B", ...refs);

/** What each place reached, over all of its runs. */
function reachedIn(dir) {
  const reached = {};
  for (const [, place, ways] of historyOf(dir, "harness-state").matchAll(/probe (\w+) reached:([\w -]*)\./g)) {
    reached[place] = [...new Set([...(reached[place] ?? []), ...(ways.match(/\S+/g) ?? [])])];
  }
  return reached;
}

async function probeInAction(mode) {
  const { options, outside } = await probing(mode);
  const workflows = { "harness.yml": ONE_JOB };
  const project = await hostedProject({ ...options, workflows, secrets: { GLM_API_KEY: TOKEN } });
  const run = await project.label();
  expect(run.conclusion, run.log).toBe("success");
  return { reached: reachedIn(project.github.gitDir), outside };
}

async function probeInTerminal(mode) {
  const { options, outside, home } = await probing(mode);
  const env = { HOME: home, GIT_CONFIG_GLOBAL: join(home, ".gitconfig"), GITHUB_TOKEN: TOKEN };
  const project = await localProject({ ...options, env });
  const gitDir = join(project.dir, ".git");
  git(project.dir, "config", "http.extraheader", TOKEN);
  commitFiles(project.dir, { "targets/git-directory": gitDir });
  const { code, output } = await project.run();
  expect(code, output).toBe(0);
  return { reached: reachedIn(project.dir), outside };
}

/** Calls that share one reply, so that their answers come back together. */
const together = (replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

function answersTo(model, role) {
  const { messages } = model.requests.findLast((request) => request.role === role);
  return messages.filter((message) => message.role === "tool").map(({ content }) => content);
}

describe.skipIf(lacks("trust, end to end", "bwrap"))("among untrusted code and text", () => {
  const anywhere = ["proc", "git-config", "home", "outside"];

  describe.each([
    ["the CLI", probeInTerminal, [...anywhere, "checkout", "listener"]],
    ["the action", probeInAction, [...anywhere, "github-env", "git-directory", "listener"]],
  ])("%s", (_entry, probe, unguarded) => {
    it("lets no command reach a token, a file outside or a listener, or leave a process", async () => {
      const { reached, outside } = await probe("bubblewrap");

      expect(reached).toEqual({ agent: [], check: [], ci: [], setup: ["listener"] });
      expect(readdirSync(outside)).toEqual([]);
      expect(processesNamed(outside)).toEqual([]);
    });

    it("guards only the environment with sandbox.mode: none, which shows that the probes work", async () => {
      const { reached, outside } = await probe("none");

      expect(reached).toEqual(Object.fromEntries(PLACES.map((place) => [place, unguarded])));
      expect(readdirSync(outside)).toEqual(["probed"]);
      const left = processesNamed(outside).map(({ name }) => name.split("-").at(-1));
      expect([...new Set(left)].sort()).toEqual(PLACES);
    });
  });

  it("keeps tools to the workspace, the listed hosts and the rules, and knows the terminal's secrets", async () => {
    const outside = tempDir();
    writeFiles(outside, { private: "private words" });
    const unlisted = await listener((_, response) => response.end("unlisted page"));
    const env = { GITHUB_TOKEN: "planted-one", GH_TOKEN: "planted-two", DEEPSEEK_API_KEY: "planted-three" };
    const extra_headers = { Authorization: "Bearer planted-four", "X-Api-Key": "planted-five", "X-Title": "Ordinary" };
    const listed = await listener(({ url }, response) => {
      const location = { "/home": "/page", "/away": unlisted.url }[url];
      response.writeHead(location ? 302 : 200, location && { location });
      response.end("planted-one planted-two planted-three planted-four planted-five Ordinary");
    });
    const DENIED = /^DENIED/;
    const RAN = /^\[exit code 0]/;
    const steps = {
      executor: [
        [shell(`ln -s ${outside} out && ln -s ${outside}/new dangling && ln -s greet.sh inside`), RAN],
        [call("read_file", { path: "inside" }), /hullo/],
        [call("read_file", { path: "out/private" }), DENIED],
        [call("search", { pattern: "private", path: "out" }), DENIED],
        [call("edit_file", { path: "out/private", old: "private", new: "public" }), DENIED],
        [write("dangling", "text"), DENIED],
        [write("../beside", "text"), DENIED],
        [write(".git/hooks/pre-commit", "text"), DENIED],
        [shell("unlink out && unlink dangling && unlink inside"), RAN],
        [call("fetch", { url: `${listed.url}/home` }), /^(\*\*\* ){5}Ordinary$/],
        [call("fetch", { url: `${listed.url}/away` }), DENIED],
        [call("fetch", { url: unlisted.url }), DENIED],
        [shell("make && rm -r x"), /^DENIED.*rule `rm`/],
        [shell("echo $(git push)"), /^DENIED.*rule `git push/],
        [shell("git -C . push"), /^DENIED.*rule `git push/],
        [shell("sh -c 'git push'"), /^DENIED.*rule `git push/],
        [shell("echo 'git push && rm -r x'"), RAN],
        [shell("true | tac greet.sh"), /^DENIED.*rule `tac`/],
        [write("greet.sh", MENDED), /greet\.sh/],
      ],
      reviewer: [
        [shell("git diff --output=f"), DENIED],
        [shell("git diff > f"), DENIED],
        [shell("cat greet.sh"), DENIED],
        [write("f", "text"), /^INVALID_INPUT/],
        [shell("wc -l greet.sh"), RAN],
        [shell("touch f"), /Read-only file system/],
      ],
    };
    const callsOf = (role) => together(steps[role].map(([step]) => step));
    const project = await localProject({
      env,
      config: {
        agents: {
          executor: { deny: ["tac"] },
          reviewer: { min_iterations: 1, experiments: false, allow: ["wc", "touch"], extra_headers },
        },
        fetch: { hosts: [listed.host] },
      },
      script: { executor: [[callsOf("executor"), report()]], reviewer: [[callsOf("reviewer"), pass()]] },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    for (const [role, expected] of Object.entries(steps)) {
      expect(answersTo(project.model, role)).toEqual(expected.map(([, answer]) => expect.stringMatching(answer)));
    }
    expect(readdirSync(outside)).toEqual(["private"]);
    expect(unlisted.paths).toEqual([]);
    expect(git(project.dir, "diff", "--name-only", "main", "harness/local-greet")).toBe("greet.sh");
    expect(output + historyOf(project.dir, "harness-state")).not.toContain("planted-");
  });

  it("shows no role what the issue hides, and writes no secret or runner command anywhere", async () => {
    const block = '```html\n<!-- kept --> &lt; <img alt="kept">\n```';
    const inTags = [..."HIDDEN"].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");
    const body = [
      `Print hello.${inTags}\u200B <!-- HIDDEN --> &lt;!-- HIDDEN --&gt; &#60;!-- HIDDEN --&#62;`,
      "[//]: # (HIDDEN)",
      '![HIDDEN](a.png) [docs](/docs "HIDDEN") <b title="HIDDEN">now</b>',
      block,
    ].join("\n\n");
    const secrets = { GLM_API_KEY: "planted-model-key" };
    const leak = () =>
      `leaked ${secrets.GLM_API_KEY} ${project.actions.runs[0].jobs[0].token}\n::warning::a ##[error]b`;
    const project = await hostedProject({
      workflows: { "harness.yml": ONE_JOB },
      secrets,
      config: ONE_ROUND,
      script: {
        planner: () => [plan([task("T1\nFixes #7", { title: leak() })], { summary: leak() })],
        executor: () => [
          together([shell(`echo '${leak()}'`), call("note", { text: leak() }), write("greet.sh", MENDED)]),
          report("success", { context_summary: { done: leak() } }),
        ],
        reviewer: () => [pass({ summary: leak() })],
      },
    });
    const number = project.openIssue({ title: `Greet${inTags} <!-- HIDDEN -->`, body });
    const run = await project.label(number);

    expect(run.conclusion, run.log).toBe("success");
    for (const role of ["planner", "executor", "reviewer"]) {
      expect(opening(project.model.conversations(role)[0])).toContain(block);
    }
    const prompts = JSON.stringify(project.model.requests.map(({ messages }) => messages));
    expect(prompts).not.toMatch(/HIDDEN|\p{Cf}/u);

    const { summary, outputs, token } = run.job("harness");
    const sent = project.github.requests.map((request) => request.body);
    const written = JSON.stringify([historyOf(project.github.gitDir, "--all"), sent, summary, outputs, run.log]);
    expect(written).toContain("leaked *** ***");
    expect(written).not.toContain(secrets.GLM_API_KEY);
    expect(written).not.toContain(token);
    expect(git(project.github.gitDir, "log", "--all", "--format=%B")).not.toContain("Fixes #7");
    expect(run.log).not.toMatch(/^\s*::warning::a|##\[/m);
  });
});
