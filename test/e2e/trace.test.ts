import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { git } from "../support/repository.js";
import { call, MENDED, plan, report, shell, task, write } from "../support/script.js";

const KEY = "sk-planted-0123456789";

describe.skipIf(lacks("traces and metrics", "bwrap"))("traces and metrics", () => {
  it("join each round's schedule, messages and tool calls, with no secret, and count how it went", async () => {
    const { run, cli, dir } = await localProject({
      env: { OPENAI_API_KEY: KEY },
      config: { agents: { reviewer: { min_iterations: 1 } } },
      script: {
        executor: [
          [{ content: `The key is ${KEY}.`, ...call("read_file") }, shell("seq 100000"), report()],
          [write("greet.sh", MENDED), report()],
        ],
      },
    });
    const { run: state, stderr } = await run();
    const { traces } = JSON.parse((await cli("trace", "local-greet", "--json")).stdout);

    expect(traces.map(({ trace_id, role, result }) => [trace_id, role, result])).toEqual([
      [`${state.trace_id}-1`, "analyst", "submitted"],
      [`${state.trace_id}-2`, "planner", "submitted"],
      [`${state.trace_id}-3`, "executor", "rejected"],
      [`${state.trace_id}-4`, "executor", "accepted"],
      [`${state.trace_id}-5`, "reviewer", "PASS"],
    ]);
    const [, , rejected] = traces;
    expect(rejected.schedule).toMatchObject({ task_id: "T1", attempt: 1, commit: state.base_commit });
    expect(rejected.events.filter(({ tool }) => tool).map(({ tool, ok }) => [tool, ok])).toEqual([
      ["read_file", false],
      ["run", true],
      ["submit_report", true],
    ]);
    expect(rejected.events.find(({ tool }) => tool === "run").text.length).toBeLessThanOrEqual(4000);
    expect(rejected.errors.at(-1)).toContain("these commands fail");
    expect(git(dir, "log", "--patch", "harness-state")).not.toContain(KEY);

    expect(state.metrics).toMatchObject({
      scheduling_success_rate: 1,
      execution_success_rate: 0.5,
      protocol_errors: 1,
    });
    expect(state.metrics.peak_context_use).toBeGreaterThan(0);
    expect(state.metrics.peak_memory_mb).toBeGreaterThan(10);
    expect(stderr.match(/Under 80%/g)).toHaveLength(1);

    const { stdout } = await cli("trace", "issues/greet.md", "--round", "3");
    expect(stdout).toMatch(/^── 3\. executor, task T1 \(Do T1\): rejected\n[^]*The key is \*\*\*[^]*→ run/);
    expect(await cli("trace", "local-nope")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no run local-nope"),
    });
  });

  it("keep the last 20 rounds whole, and the summary and errors of older ones", async () => {
    const prose = (index) =>
      task(`T${index}`, { task_type: "docs", acceptance_criteria: [{ description: "It reads well" }] });
    const { run, cli } = await localProject({
      config: { agents: { reviewer: { min_iterations: 1 } } },
      script: {
        planner: [[plan(Array.from({ length: 22 }, (_, index) => prose(index)))]],
        executor: () => [call("read_file", { path: "missing" }), write("greet.sh", MENDED), report()],
      },
    });
    await run();
    const { traces } = JSON.parse((await cli("trace", "local-greet", "--json")).stdout);

    expect(traces).toHaveLength(25);
    const abridged = traces.filter(({ events }) => events === null);
    expect(abridged.map(({ role }) => role)).toEqual(["analyst", "planner", "executor", "executor", "executor"]);
    expect(abridged[2]).toMatchObject({
      summary: "The work.",
      errors: [expect.stringMatching(/^read_file: INVALID_INPUT/)],
    });
  });
});
