import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { localProject } from "../support/local.js";
import { npmRegistry } from "../support/npm-registry.js";
import { freePort, runProcess } from "../support/process.js";
import { lacks } from "../support/programs.js";
import { git, tempDir, writeFiles } from "../support/repository.js";
import { call, plan, report, shell, task, write } from "../support/script.js";

const TOKEN = "npm_planted-registry-token";
const ONE_ROUND = { reviewer: { min_iterations: 1 }, executor: { max_retries: 0 } };

function isRunning(pid) {
  const stat = join("/proc", pid.trim(), "stat");
  return existsSync(stat) && !/\) Z /.test(readFileSync(stat, "utf8"));
}

function startPostgres(dir, port) {
  const bin = dirname(realpathSync(execFileSync("bash", ["-c", "command -v postgres"], { encoding: "utf8" }).trim()));
  const asUser = process.getuid() === 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
  chmodSync(dir, 0o777);
  return `
    cd ${dir}
    ${asUser} ${bin}/initdb --no-sync --auth=trust --username=admin data
    ${asUser} ${bin}/pg_ctl start -D data -o "-h 127.0.0.1 -p ${port} -k ''"
    head -1 data/postmaster.pid >pid
    ${bin}/psql -h 127.0.0.1 -p ${port} -U admin postgres -c 'create role app login'
    echo ${bin} >>"$HARNESS_PATH"`;
}

const api = (dependencies) => JSON.stringify({ name: "api", scripts: { test: "node test.js" }, dependencies });
const asks = (query, answer) => `
  const answer = require("node:child_process").execFileSync("psql", ["-XAtc", ${query}], { encoding: "utf8" });
  require("node:assert").equal(answer.trim(), "${answer}");`;

const logIn = (url) => `echo "${url.replace("http:", "")}:_authToken=$NPM_TOKEN" >~/.npmrc`;

async function pnpmWorkspace(url) {
  const files = {
    ".npmrc": `registry=${url}\n`,
    "package.json": JSON.stringify({ private: true, scripts: { test: "pnpm -r test" } }),
    "pnpm-workspace.yaml": "packages: [api]\n",
    "api/package.json": api({ "@acme/query": "1.0.0" }),
    "api/test.js": asks('require("@acme/query")', 6),
  };
  const cwd = tempDir();
  writeFiles(cwd, files);
  const env = { PATH: process.env.PATH, HOME: tempDir(), CI: "true", NPM_TOKEN: TOKEN };
  const { code, output } = await runProcess("bash", ["-c", `${logIn(url)} && pnpm install --lockfile-only`], {
    cwd,
    env,
  });
  expect(code, output).toBe(0);
  return { ...files, "pnpm-lock.yaml": readFileSync(join(cwd, "pnpm-lock.yaml"), "utf8") };
}

describe.skipIf(lacks("services, end to end", "bwrap"))("services and private packages", () => {
  it.skipIf(lacks("a pnpm workspace with PostgreSQL", "pnpm", "postgres"))(
    "tests a pnpm workspace against PostgreSQL, and adds a package beside a private one",
    async () => {
      const sources = { "@acme/query": 'module.exports = "select 6"', times: 'module.exports = " * 7"' };
      const registry = await npmRegistry(sources, TOKEN);
      const [database, port] = [tempDir(), await freePort()];
      const proof = { description: "The database multiplies", command: "grep times api/test.js && node api/test.js" };
      const project = await localProject({
        files: await pnpmWorkspace(registry.url),
        env: { HARNESS_SECRETS: `# The registry\r\nNPM_TOKEN=${TOKEN}\r\n` },
        config: {
          agents: ONE_ROUND,
          prepare: { command: startPostgres(database, port) },
          setup: { command: `${logIn(registry.url)} && pnpm install --frozen-lockfile`, secrets: ["NPM_TOKEN"] },
          sandbox: { ports: [port] },
          ci: {
            command: undefined,
            env: { PGHOST: "127.0.0.1", PGPORT: String(port), PGUSER: "app", PGDATABASE: "postgres" },
          },
        },
        script: {
          planner: [[plan([task("T1", { acceptance_criteria: [proof] })])]],
          executor: [
            [
              write("api/package.json", api({ "@acme/query": "1.0.0", times: "1.0.0" })),
              write("api/test.js", asks('require("@acme/query") + require("times")', 42)),
              call("install"),
              report(),
            ],
          ],
        },
      });
      const { code, run, output } = await project.run();

      expect(code, output).toBe(0);
      expect(run.plan.ci_command).toBe("pnpm test");
      expect(project.published("pnpm-lock.yaml")).toContain("times@1.0.0");
      expect(registry.served.filter((name) => name === "@acme/query")).toHaveLength(1);
      expect(isRunning(readFileSync(join(database, "pid"), "utf8"))).toBe(false);
    },
  );

  it("prepares once, without secrets, and gives setup's secret to nothing after it", async () => {
    const notes = tempDir();
    const secrets = { GITHUB_TOKEN: "planted-job", GLM_API_KEY: "planted-glm", NPM_TOKEN: TOKEN };
    const project = await localProject({
      files: {
        "yarn.lock": "clean\n",
        "tool.sh": "echo from the default branch\n",
        "setup.sh": `
          [ -n "$NPM_TOKEN" ]; echo "token: $NPM_TOKEN"
          mkdir node_modules; echo kept >node_modules/dep; ln -s "$NPM_TOKEN" node_modules/link
          echo "$NPM_TOKEN" | tee ~/.npmrc .npmrc yarn.lock "node_modules/$NPM_TOKEN"
          printf 'me:%s' "$NPM_TOKEN" | base64 >~/.basic`,
      },
      env: { ...secrets, HARNESS_SECRETS: 'OWN_KEY="planted-own"\nplanted without a name' },
      config: {
        agents: { ...ONE_ROUND, planner: { api_key_env: "OWN_KEY" } },
        prepare: {
          command: `env >>${notes}/env; mkdir bin; install tool.sh bin/tool; echo bin >>"$HARNESS_PATH"`,
          cleanup: `echo done >>${notes}/cleanup`,
        },
        setup: { command: "bash -e setup.sh", secrets: ["NPM_TOKEN"] },
        ci: { command: 'tool && [ -z "$NPM_TOKEN" -a ! -e ~/.npmrc -a ! -e .npmrc ]' },
      },
      script: {
        executor: [[shell("tool; cat yarn.lock; ls -A ~ node_modules"), write("greet.sh", "echo hello\n"), report()]],
      },
    });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    const environment = readFileSync(join(notes, "env"), "utf8");
    expect(environment.match(/^HARNESS_PATH=/gm)).toHaveLength(1);
    expect(environment + output + git(project.dir, "log", "--all", "--patch")).not.toMatch(/planted-|planted with/);
    expect(output).toContain("Line 2 of HARNESS_SECRETS is ignored");
    const { messages } = project.model.requests.find(({ role, turn }) => role === "executor" && turn === 1);
    expect(messages.at(-1).content).toMatch(/from the default branch\nclean\n\/home\/agent:\n\nnode_modules:\ndep\s*$/);
    expect(readFileSync(join(notes, "cleanup"), "utf8")).toBe("done\n");
    await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
  });

  it.each([
    [{ prepare: { command: "echo no database; false; true" } }, /`prepare.command` exited with 1.*no database/s],
    [{ prepare: { command: "sleep 600", timeout_ms: 50 } }, /ran past `prepare.timeout_ms`/],
    [{ prepare: { command: 'echo nowhere >"$HARNESS_PATH"' } }, /nowhere to HARNESS_PATH, but that folder is missing/],
    [{ setup: { command: "true", secrets: ["UNSET_TOKEN"] } }, /not set: UNSET_TOKEN.*HARNESS_SECRETS/],
  ])("says what is wrong with %j before a plan is paid for", async (config, message) => {
    const project = await localProject({ config: { ...config, agents: ONE_ROUND } });

    expect((await project.run()).run.error).toMatch(message);
    expect(project.model.requests.map(({ role }) => role)).toEqual(["analyst"]);
    await expect.poll(() => readdirSync(project.temp), { timeout: 30_000 }).toEqual([]);
  });

  it("stops a daemon that prepare started, even when Harness is killed", async () => {
    const pid = join(tempDir(), "pid");
    const command = `setsid bash -c 'echo $$ >${pid}; exec sleep 600' & wait`;
    const running = (await localProject({ config: { prepare: { command } } })).cli("run", "issues/greet.md");
    const daemon = await vi.waitUntil(() => existsSync(pid) && readFileSync(pid, "utf8"), 60_000);
    expect(isRunning(daemon)).toBe(true);

    running.child.kill("SIGKILL");
    await vi.waitFor(() => expect(isRunning(daemon)).toBe(false), 30_000);
  });
});
