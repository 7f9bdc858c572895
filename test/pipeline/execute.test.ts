import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { configSchema } from "../../actions/lib/config/schema.js";
import { execute } from "../../actions/lib/pipeline/execute.js";

const taskOf = (task_id) => ({ task_id, status: "pending", depends_on: [], replaced_by: [], acceptance_criteria: [] });

// A whole run cannot be made to fail at these points, so the job's parts are made by hand.
test.each(["a round", "the progress comment"])(
  "when %s throws, the other rounds stop and are awaited",
  async (what) => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const fault = new Error("It broke.");
    const job = new AbortController();
    const tasks = ["quick", "slow"].map(taskOf);
    const ended = [];
    async function round({ taskId }) {
      if (taskId === "slow") {
        await sleep(5000, undefined, { signal: job.signal }).catch(() => sleep(20));
        ended.push(taskId);
        throw job.signal.reason;
      }
      if (what === "a round") throw fault;
      vi.setSystemTime(Date.now() + 60_000);
      return { report: null, objection: null, stopped: "" };
    }
    const writer = {
      run: { phase: "executing", tasks, disputes: [], base_commit: "base" },
      signal: job.signal,
      abort: (reason) => job.abort(reason),
      show: () => Promise.reject(fault),
      save: async () => void (tasks[0].status = "completed"),
      withNextSave() {},
      say() {},
    };
    const workspaces = { forBase: async () => ({ startSetup() {} }) };

    const parts = { config: configSchema.parse({}), repo: {}, writer, workspaces, executor: { round } };
    await expect(execute(parts)).rejects.toBe(fault);
    expect(ended).toEqual(["slow"]);
  },
);
