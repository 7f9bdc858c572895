import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Meter } from "../../actions/lib/runtime/meter.js";
import { call, execute, runWith, scriptedAgent, together } from "./scripted-agent.js";

test("of 200 commands in one reply, none starts past budget.max_minutes", async () => {
  const commands = Array.from({ length: 200 }, (_, index) => call("run", { command: `echo ${index} >> started` }));
  const { context, dir } = await scriptedAgent("executor", [together(...commands)]);
  context.definition.permissions.unlisted = "allow";
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const meter = new Meter({ run: runWith({ tasks: [] }) }, { ...context.config.budget, max_minutes: 3 });
  context.observer.beforeTool = () => meter.allowTool();
  context.observer.record = ({ type }) => type === "tool" && vi.setSystemTime(Date.now() + 60_000);

  await expect(execute(context)).rejects.toThrow("budget.max_minutes is 3");
  expect(readFileSync(join(dir, "started"), "utf8")).toBe("0\n1\n2\n");
});
