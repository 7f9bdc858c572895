import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { bare, listener, open, send, sleeper } from "./fixtures.js";

async function shared(settings) {
  const opened = await open(settings);
  const lifetime = new AbortController();
  onTestFinished(() => lifetime.abort());
  const run = (command, changes) => opened.run(command, { sharedUntil: lifetime.signal, ...changes });
  const output = async (command, changes) => (await run(command, changes)).output;
  return { ...opened, alone: opened.output, run, output, lifetime };
}

const SANDBOX = "cat /tmp/name 2>/dev/null || echo $RANDOM$RANDOM | tee /tmp/name";

describe.skipIf(lacks("a shared sandbox", "bwrap"))("commands that share a sandbox", () => {
  test("share its /tmp with each other, and with no other command", async () => {
    const { output, alone } = await shared();
    const name = await output(SANDBOX);
    expect(await output(SANDBOX)).toBe(name);
    expect(await alone(SANDBOX)).not.toBe(name);
    expect(await output(SANDBOX, { sharedUntil: AbortSignal.abort() })).not.toBe(name);
  });

  test("each get the shell that a command alone gets, whatever the last one did to its own", async () => {
    const { output, alone } = await shared();
    const spec = { env: { first: "é $(id)\n'", status: "x" } };
    const probe =
      "pwd; umask; ulimit -n; env | sort; ls /proc/self/fd; cat; grep -E 'Sig(Ign|Blk)|Cap' /proc/self/status";
    await output("cd /tmp; umask 777; ulimit -n 20; export LEFT=1; trap '' INT", spec);
    expect(await output(probe, spec)).toBe(await alone(probe, spec));
  });

  test("keep their text, their streams' order and their exit code", async () => {
    const { run, output } = await shared();
    expect(await run("echo 1; echo 2 >&2; echo 3 >/dev/stderr; printf '%s' '\x01\x7f\\é'; exit 3")).toMatchObject({
      exitCode: 3,
      output: "1\n2\n3\n\x01\x7f\\é",
    });
    expect(await run("kill -KILL $$")).toMatchObject({ exitCode: 137, output: "" });
    expect(await output(`wc -c <<'END'\n${"x".repeat(90_000)}\nEND`)).toBe("90001\n");
    expect(await output("yes | head -c 1000000; echo last")).toMatch(/\[… 970005 characters cut …\][y\n]+last\n$/);
  });

  test("have nothing left running by the time that they end", async () => {
    const { output } = await shared();
    const child = sleeper();
    const name = await output(SANDBOX);
    await output(`trap '' TERM; setsid ${child.command} & until grep -qa ^sleep /proc/$!/cmdline; do :; done`);
    expect(child.isAlive()).toBe(false);
    expect(await output(SANDBOX)).toBe(name);
  });

  test("can neither signal nor read the supervisor", async () => {
    const { output } = await shared();
    const name = await output(SANDBOX);
    const opens = (pid) => `for f in mem environ fd/1; do (: </proc/${pid}/$f) 2>/dev/null && echo $f; done`;
    expect(await output(opens("self"))).toBe("mem\nenviron\nfd/1\n");
    expect(await output(`for s in KILL STOP TERM INT HUP; do kill -$s $PPID; done; ${opens("$PPID")}`)).toBe("");
    expect(await output(SANDBOX)).toBe(name);
  });

  test.each(["kill 0", "chmod 000 /dev/stdout", "sleep 30"])("go on after `%s`, each run once", async (command) => {
    const { run, output, workDir } = await shared();
    await run("true");
    const { timedOut } = await run(`echo one >> log; ${command}`, {
      timeoutMs: command === "sleep 30" ? 1000 : 60_000,
    });
    expect(timedOut).toBe(command === "sleep 30");
    expect(await run("echo two >> log; echo fine")).toMatchObject({ exitCode: 0, output: "fine\n" });
    expect(readFileSync(join(workDir, "log"), "utf8")).toBe("one\ntwo\n");
    expect(await output(SANDBOX)).toBe(await output(SANDBOX));
  });

  test("are killed by an abort, and leave no sandbox once their time together is over", async () => {
    const { run, output, lifetime } = await shared();
    const child = sleeper();
    const controller = new AbortController();
    const running = run(child.command, { signal: controller.signal });
    await expect.poll(child.isAlive, { timeout: 20_000 }).toBe(true);
    expect(await output("echo beside")).toBe("beside\n");
    controller.abort(new Error("cancelled"));
    await expect(running).rejects.toThrow("cancelled");
    await expect.poll(child.isAlive).toBe(false);

    const sandboxes = () => bare(`ps --ppid ${process.pid} -o args=`).includes("/.supervisor");
    await run("true");
    expect(sandboxes()).toBe(true);
    lifetime.abort();
    await expect.poll(sandboxes).toBe(false);
  });

  test("get their own mounts, ports, variables and read-only tree, and lend them to no other", async () => {
    const { output } = await shared();
    const [shown, port] = [tempDir(), await listener()];
    writeFiles(shown, { file: "shown" });
    expect(await output("cat /shown/file", { mounts: [{ source: shown, target: "/shown" }] })).toBe("shown");
    expect(await output("cat /shown/file")).toContain("No such file");
    expect(await output(send(port), { ports: [port] })).toBe("received 5");
    expect(await output(send(port))).toBe("ECONNREFUSED\n");
    expect(await output("touch file", { readOnly: true })).toContain("Read-only file system");
    expect(await output("printenv odd.name", { env: { "odd.name": "kept" } })).toBe("kept\n");
  });
});
