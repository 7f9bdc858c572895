import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { bare, open, sleeper, TOKEN } from "./fixtures.js";

const MODES = lacks("commands in bubblewrap", "bwrap") ? ["none"] : ["bubblewrap", "none"];

describe.each(MODES)("a command with sandbox.mode %s", (mode) => {
  test("runs in bash, in the workspace, with the scratch home and the spec's variables", async () => {
    const { sandbox, run, workDir, homeDir } = await open({ mode });
    const seen = sandbox.paths({ workDir, homeDir });
    const command = '[[ $CI ]] && echo "$PWD $HOME $CI $GREETING"; touch made ~/kept; exit 3';
    const result = await run(command, { env: { GREETING: "é $(id)\n--bind" } });

    expect(result).toMatchObject({ exitCode: 3, timedOut: false });
    expect(result.output).toBe(`${seen.workDir} ${seen.homeDir} true é $(id)\n--bind\n`);
    expect(seen).toEqual(sandbox.confined ? { workDir: "/workspace", homeDir: "/home/agent" } : { workDir, homeDir });
    expect([join(workDir, "made"), join(homeDir, "kept")].map(existsSync)).toEqual([true, true]);
  });

  test("has a step's variables, and so no TERM", async () => {
    const { output } = await open({ mode, env: { TERM: "xterm", GITHUB_ACTIONS: "true" } });
    expect(await output("printenv TERM GITHUB_ACTIONS SHELL DEBIAN_FRONTEND")).toBe("/bin/bash\nnoninteractive\n");
  });

  test.skipIf(lacks("Maven", "mvn"))("finds a Maven that keeps its downloads in the scratch home", async () => {
    const { output, homeDir } = await open({ mode });
    expect(await output("mvn --batch-mode --offline validate")).toContain("requires a project");
    expect(existsSync(join(homeDir, ".m2"))).toBe(true);
  });

  test("has both streams kept in order, also when it opens them by name", async () => {
    const { output } = await open({ mode });
    expect(await output("echo 1; echo 2 >&2; echo 3 >/dev/stderr; echo 4 >/dev/stdout")).toBe("1\n2\n3\n4\n");
  });

  test("may be 500 KB long", async () => {
    const { output } = await open({ mode });
    expect((await output(`wc -c <<'END'\n${"x".repeat(500_000)}\nEND`)).trim()).toBe("500001");
  });

  test("finds its input at an end", async () => {
    const { output } = await open({ mode });
    expect(await output("cat; read -r line\necho $?")).toBe("1\n");
  });

  test("keeps the head and the tail of 1 GB of output", async () => {
    const { run } = await open({ mode });
    const { output, exitCode } = await run("echo first; yes | head -c 1000000000; echo last", { timeoutMs: 110_000 });
    expect(exitCode).toBe(0);
    expect(output).toMatch(/^first\n[y\n]+\[… 999970011 characters cut …\][y\n]+last\n$/);
  });

  test("is never cut in the middle of a character", async () => {
    const { output } = await open({ mode });
    expect(await output(`printf 'a${"😀".repeat(50_000)}z'`)).toMatch(/^a😀+\n\[… \d+ characters cut …\]\n😀+z$/u);
  });

  test("takes with it a child that holds its output and ignores TERM", async () => {
    const { run } = await open({ mode });
    const child = sleeper();
    const result = await run(`trap '' TERM; ${child.command} & echo done`, { timeoutMs: 20_000 });
    expect(result).toMatchObject({ exitCode: 0, timedOut: false, output: "done\n" });
    await expect.poll(child.isAlive).toBe(false);
  });

  test("is killed with its children at the time limit", async () => {
    const { run } = await open({ mode });
    const child = sleeper();
    const result = await run(`echo begun; ${child.command} & wait`, { timeoutMs: 1500 });
    expect(result).toMatchObject({ exitCode: null, timedOut: true, output: "begun\n" });
    await expect.poll(child.isAlive).toBe(false);
  });

  test("leaves nothing behind when it is killed while it starts", async () => {
    const { run } = await open({ mode });
    const child = sleeper();
    for (let timeoutMs = 1; timeoutMs < 40; timeoutMs += 2) {
      expect((await run(child.command, { timeoutMs })).timedOut).toBe(true);
    }
    await expect.poll(child.isAlive).toBe(false);
  });

  test("is killed by an abort, which rejects with its reason", async () => {
    const { run, workDir } = await open({ mode });
    const child = sleeper();
    const controller = new AbortController();
    const reason = new Error("cancelled");
    const running = run(`${child.command} & wait`, { signal: controller.signal });
    await expect.poll(child.isAlive, { timeout: 20_000 }).toBe(true);
    controller.abort(reason);

    await expect(running).rejects.toBe(reason);
    await expect.poll(child.isAlive).toBe(false);
    await expect(run("touch late", { signal: controller.signal })).rejects.toBe(reason);
    expect(existsSync(join(workDir, "late"))).toBe(false);
  });

  test("is given none of the host's other variables", async () => {
    const env = { GITHUB_TOKEN: TOKEN };
    const { output } = await open({ mode, env });
    expect(bare("env", env)).toContain(TOKEN);
    expect(await output("env", { network: true })).not.toContain(TOKEN);
  });

  test("is refused a variable that no process can hold", async () => {
    const { run } = await open({ mode });
    await expect(run("true", { env: { NAME: "a\0b" } })).rejects.toMatchObject({ code: "config" });
  });

  test("fails, naming the folder, when its workspace is gone", async () => {
    const { run, workDir } = await open({ mode });
    const result = await run("true", { workDir: join(workDir, "gone") });
    expect(result.exitCode).not.toBe(0);
    expect(result.output).toContain(join(workDir, "gone"));
  });
});
