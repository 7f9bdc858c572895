import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { cleanEnv, runProcess } from "../support/process.js";
import { lacks } from "../support/programs.js";
import { tempDir } from "../support/repository.js";
import { GREETS, MENDED, pass, plan, report, shell, task, write } from "../support/script.js";

const MB = 2 ** 20;
/** More than the small disk holds, and a fixed amount wherever it lands. */
const WRITE_TOO_MUCH = "head -c 40M /dev/zero > big";

/** A project whose temp folder is a tmpfs that only the run sees. */
async function onSmallDisk(script, config = {}) {
  const project = await localProject({ script, config: { ...ONE_ROUND, ...config } });
  const { dir, temp } = project;
  const pidFile = join(tempDir(), "pid");
  async function run(megabytes = 32) {
    const disk = ["--dev-bind", "/", "/", "--die-with-parent", "--size", String(megabytes * MB), "--tmpfs", temp];
    const cli = [process.execPath, join(inject("packageRoot"), "dist/cli/index.js"), "run", "issues/greet.md"];
    const args = [...disk, "bash", "-c", 'echo $$ >"$0"; exec "$@"', pidFile, ...cli];
    const result = await runProcess("bwrap", args, { cwd: dir, env: cleanEnv({ TMPDIR: temp }) });
    return { ...result, run: stateOf(dir, "runs/local-greet.json") };
  }
  /** As another program would. */
  function fill() {
    const filler = `/proc/${readFileSync(pidFile, "utf8").trim()}/root${temp}/filler`;
    expect(() => writeFileSync(filler, Buffer.alloc(40 * MB))).toThrow("ENOSPC");
  }
  function expectWaiting({ run, output }) {
    expect(run, output).toMatchObject({ status: "waiting", error_code: "disk_full", attempt: 1 });
    expect(run.error).toContain(`The disk at ${temp} ran out of space`);
  }
  return { ...project, run, fill, expectWaiting };
}

describe.skipIf(lacks("a full disk", "bwrap"))("a full disk", () => {
  it.each([
    ["a file tool", write("second", "made\n")],
    ["a command", shell("echo made > second")],
  ])("met by %s in task 2 makes the run wait, and go on with task 1 kept", async (_, makeFile) => {
    const criterion = { description: "It is made", command: "grep -q made second" };
    const second = task("T2", { depends_on: ["T1"], acceptance_criteria: [criterion] });
    const project = await onSmallDisk({
      planner: [[plan([task("T1"), second])]],
      executor({ turn }, index) {
        if (index === 1 && turn === 0) project.fill();
        return index === 0 ? undefined : [makeFile, report()];
      },
    });

    const stopped = await project.run();
    project.expectWaiting(stopped);
    expect(stopped.run.tasks).toMatchObject([{ status: "completed" }, { status: "pending", rounds: 0 }]);

    const resumed = await project.run();
    expect(resumed.code, resumed.output).toBe(0);
    expect(project.model.conversations("planner")).toHaveLength(1);
    expect(project.model.conversations("executor")).toHaveLength(3);
    expect(project.published("second")).toBe("made");
  });

  it("is no failure of setup, even when setup deletes what it wrote", async () => {
    const command = `${WRITE_TOO_MUCH} || { rm big; exit 1; }`;
    const project = await onSmallDisk({}, { setup: { command } });
    project.expectWaiting(await project.run());
  });

  it("is no failure of a check", async () => {
    const command = `${GREETS.command} && ${WRITE_TOO_MUCH} && rm big`;
    const project = await onSmallDisk({
      planner: [[plan([task("T1", { acceptance_criteria: [{ ...GREETS, command }] })])]],
    });
    const stopped = await project.run();
    project.expectWaiting(stopped);
    expect(stopped.run.tasks).toMatchObject([{ rounds: 0, draft_commit: expect.any(String) }]);
  });

  it("costs no verdict in a review", async () => {
    const project = await onSmallDisk({
      reviewer({ turn }) {
        if (turn === 0) project.fill();
        return [shell("bash greet.sh"), pass()];
      },
    });
    const stopped = await project.run();
    project.expectWaiting(stopped);
    expect(stopped.run.phase).toBe("reviewing");
  });

  it("is the agent's to hear of when its own command filled it", async () => {
    const { run, model, published } = await onSmallDisk({
      executor: [[shell(`echo '${MENDED.trim()}' > greet.sh; ${WRITE_TOO_MUCH}; sleep 30`), report()]],
    });
    const { code, output } = await run();

    expect(code, output).toBe(0);
    const told = model.requests.findLast(({ role }) => role === "executor").messages.at(-1).content;
    expect(told).toContain("Harness stopped this command: it filled the disk. What it wrote to big was deleted");
    expect(published("greet.sh")).toBe(MENDED.trim());
  });
});
