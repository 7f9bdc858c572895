import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { mayHoldMavenLogin } from "../../../actions/lib/workspace/sandbox/file-system.js";
import { lacks } from "../../support/programs.js";
import { createRepository, git, tempDir, writeFiles } from "../../support/repository.js";
import { bare, open, sleeper, TOKEN } from "./fixtures.js";

/** Runs one command from a Harness process of its own, which holds the token and has `file` open as descriptor 40. */
function startHarness(mode, command, file) {
  const dir = tempDir();
  const contents = `
    import { configSchema } from "./actions/lib/config/schema.js";
    import { openSandbox } from "./actions/lib/workspace/sandbox/open.js";
    const config = configSchema.parse({ sandbox: { mode: "${mode}" } });
    const jail = { workDir: process.cwd(), homeDir: process.cwd() };
    openSandbox({ config, env: process.env, hidden: [], install: false })
      .then((sandbox) => sandbox.run(jail, ${JSON.stringify(command)}, { timeoutMs: 60000 }))
      .then((result) => process.stdout.write(result.output));`;
  const outfile = join(dir, "harness.cjs");
  buildSync({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile });
  const stdio = ["ignore", "pipe", "inherit", ...Array(37).fill("ignore"), file ?? "ignore"];
  const env = { PATH: process.env.PATH, GITHUB_TOKEN: TOKEN };
  const harness = spawn(process.execPath, [outfile], { cwd: dir, env, stdio });
  onTestFinished(() => void harness.kill());
  return harness;
}

const outputOf = async (child) => (await child.stdout.toArray()).join("");

test.each([
  ["<servers><!-- <server>\n<password>x</password></server> --></servers><url>https://mirror.test</url>", false],
  ["<servers><server><password>x</password></server></servers>", true],
  ["<mirror><url>https://me:x@mirror.test</url></mirror>", true],
])("Maven's settings %j are hidden: %s", (settings, isHidden) => {
  expect(mayHoldMavenLogin(settings)).toBe(isHidden);
});

describe.skipIf(lacks("confinement", "bwrap"))("a confined command", () => {
  test("cannot read Harness's environment from /proc", async () => {
    const probe = "cat /proc/$PPID/environ /proc/$$/environ";
    expect(await outputOf(startHarness("none", probe))).toContain(TOKEN);
    const seen = await outputOf(startHarness("bubblewrap", `${probe} /proc/[0-9]*/environ`));
    expect(seen).toContain("PATH=");
    expect(seen).not.toContain(TOKEN);
  });

  test("finds the processors, accounts and shared memory that tests expect", async () => {
    const { output } = await open();
    const probe = "ls /sys/devices/system/cpu/online; id -u root; id -u nobody; stat -c %a /tmp /dev/shm";
    expect(await output(probe)).toBe("/sys/devices/system/cpu/online\n0\n65534\n1777\n1777\n");
  });

  test("may not list root's home, as on a runner", async () => {
    const { output } = await open();
    expect(await output("ls /root")).toContain("Permission denied");
  });

  test("cannot read a file that Harness was started with", async () => {
    const dir = tempDir();
    writeFiles(dir, { token: TOKEN });
    const file = openSync(join(dir, "token"));
    onTestFinished(() => closeSync(file));
    expect(await outputOf(startHarness("bubblewrap", "cat <&40", file))).toContain("Bad file descriptor");
    expect(bare(`exec 40<${dir}/token; bash -c 'cat <&40'`)).toBe(TOKEN);
  });

  test("has its variables kept out of bwrap's own arguments and environment", async () => {
    const { output } = await open();
    const spec = { env: { NPM_TOKEN: TOKEN } };
    expect(await output("cat /proc/$$/environ", spec)).toContain(TOKEN);
    expect(await output("cat /proc/1/cmdline /proc/1/environ", spec)).not.toContain(TOKEN);
  });

  test("cannot read the home folder, git's settings or the runner's temp folder, even with them on PATH", async () => {
    const [home, runnerTemp] = [tempDir(), tempDir()];
    const { dir } = createRepository({});
    git(dir, "config", "http.extraheader", TOKEN);
    writeFiles(home, { ".gitconfig": `[github]\ntoken = ${TOKEN}\n`, ".ssh/key": TOKEN, "bin/tool": "" });
    writeFiles(runnerTemp, { "bin/event": TOKEN });
    const PATH = [home, `${home}/bin`, `${runnerTemp}/bin`, dir, process.env.PATH].join(":");
    const env = { HOME: home, RUNNER_TEMP: runnerTemp, PATH };
    const { output } = await open({ env, hidden: [dir] });

    for (const probe of [
      "git config --global github.token",
      `git -C ${dir} config http.extraheader`,
      `cat ${home}/.ssh/key`,
      `cat ${runnerTemp}/bin/event`,
    ]) {
      expect(bare(probe, env)).toContain(TOKEN);
      expect(await output(probe)).not.toContain(TOKEN);
    }
  });

  test("cannot see what is hidden under a mounted folder, though it is made later", async () => {
    const tools = tempDir();
    const hidden = [join(tools, "state"), join(tools, "home")];
    const onPath = await open({ env: { PATH: `${tools}:${process.env.PATH}` }, hidden });
    const { output } = await open({ env: { HOME: join(tools, "home"), RUNNER_TEMP: join(tools, "state") } });
    writeFiles(tools, { shown: "shown", "state/token": TOKEN, "home/token": TOKEN });
    const probe = (dir) => `cat ${dir}/shown ${dir}/state/token ${dir}/home/token 2>/dev/null`;

    expect(bare(probe(tools))).toBe(`shown${TOKEN}${TOKEN}`);
    expect(await onPath.output(probe(tools))).toBe("shown");
    expect(await output(probe("/extra"), { mounts: [{ source: tools, target: "/extra" }] })).toBe("shown");
  });

  test("writes only to the workspace, its home, writable mounts and a private /tmp", async () => {
    const [outside, tools, shown, cache] = [tempDir(), tempDir(), tempDir(), tempDir()];
    const { output } = await open({ env: { PATH: `${tools}:${process.env.PATH}` } });
    const mounts = [
      { source: shown, target: "/shown" },
      { source: cache, target: "/home/agent/cache", writable: true },
    ];
    const probe = `mkdir -p ${outside}; touch ${outside}/file ${tools}/file`;
    await output(`${probe} /shown/file ~/cache/file /tmp/scratch`, { mounts });

    expect([outside, tools, shown, cache].map((dir) => readdirSync(dir))).toEqual([[], [], [], ["file"]]);
    expect(await output("ls /tmp/scratch")).toContain("No such file");
    bare(probe);
    expect([outside, tools].map((dir) => readdirSync(dir))).toEqual([["file"], ["file"]]);
  });

  test("cannot change a read-only workspace", async () => {
    const { run, workDir } = await open();
    await run("echo first > file");
    expect((await run("echo second > file", { readOnly: true })).output).toContain("Read-only file system");
    expect(readFileSync(join(workDir, "file"), "utf8")).toBe("first\n");
  });

  test("is a named user with no capabilities, on a read-only system with no sockets or password files", async () => {
    const { output } = await open();
    // A bubblewrap built on older kernel headers leaves newer capabilities in the bounding set, where NoNewPrivs bars them.
    const powerless = "grep -cE '^(Cap(Inh|Prm|Eff|Amb):\\s0+|NoNewPrivs:\\s1)$' /proc/self/status";
    expect(await output(`id -un; id -gn; ${powerless}`)).toBe("agent\nagent\n5\n");
    const present =
      'for p in /run /var/run /sys/class /sys/fs /etc/shadow /etc/ssl/private; do [ -e $p ] && echo "$p"; done';
    const writable = 'for p in / /usr /etc /etc/hosts /proc/sys/kernel/core_pattern; do [ -w $p ] && echo "$p"; done';
    expect(await output(`${present}; ${writable}`)).toBe("");
  });

  test("cannot leave a process behind in a session of its own", async () => {
    const [confined, control] = [sleeper(), sleeper()];
    const probe = ({ command }) =>
      `setsid bash -c 'echo $$ > pid; exec ${command}' &>/dev/null & until [ -s pid ]; do sleep 0.01; done; cat pid`;
    const pid = await (await open({ mode: "none" })).output(probe(control));
    onTestFinished(() => void process.kill(Number(pid)));
    await (await open()).run(probe(confined));

    await expect.poll(control.isAlive).toBe(true);
    await expect.poll(confined.isAlive).toBe(false);
  });

  test("dies when Harness is killed", async () => {
    const child = sleeper();
    const harness = startHarness("bubblewrap", child.command);
    await expect.poll(child.isAlive, { timeout: 20_000 }).toBe(true);
    harness.kill("SIGKILL");
    await once(harness, "exit");
    await expect.poll(child.isAlive, { timeout: 10_000 }).toBe(false);
  });
});
