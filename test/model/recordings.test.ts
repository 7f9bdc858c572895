import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cleanEnv, runProcess } from "../support/process.js";
import { tempDir, writeFiles } from "../support/repository.js";
import { OVERFLOW, REFUSALS, STREAMS } from "./provider-replies.js";
import { scripted } from "./scripted.js";

describe("a reply in a provider's own shape", () => {
  test.each(Object.entries(STREAMS))("is read: %s", async (_, { expected, ...answer }) => {
    const { content, reasoning, tool_calls, finish_reason, usage } = expected;
    expect(await (await scripted([answer])).ask()).toMatchObject({
      content,
      reasoning,
      toolCalls: tool_calls,
      finishReason: finish_reason,
      spend: { prompt_tokens: usage.prompt, completion_tokens: usage.completion, cached_tokens: usage.cached },
    });
  });

  test.each(Object.entries(REFUSALS))("stops at once: %s", async (_, { advice, ...answer }) => {
    const { ask, requests } = await scripted([answer]);
    await expect(ask()).rejects.toMatchObject({ code: "model_refused", message: expect.stringContaining(advice) });
    expect(requests).toHaveLength(1);
  });

  test("asks for a shorter prompt when only the error's type says so", async () => {
    expect(await (await scripted([OVERFLOW])).ask()).toMatchObject({ kind: "overflow" });
  });
});

describe("npm run replay", () => {
  const [reply] = Object.values(STREAMS);
  const [refusal] = Object.values(REFUSALS);

  function replay(files) {
    const folder = tempDir();
    const asText = ([name, file]) => [name, typeof file === "string" ? file : JSON.stringify(file)];
    writeFiles(folder, Object.fromEntries(Object.entries(files).map(asText)));
    const script = join(import.meta.dirname, "../../scripts/replay.js");
    return runProcess(process.execPath, [script, folder], { env: cleanEnv() });
  }

  test("passes when every recording is read as expected", async () => {
    const { code, output } = await replay({
      "reply.json": reply,
      "refusal.json": { ...refusal, expected: { action: "stop" } },
      "overflow.json": { ...OVERFLOW, expected: { action: "shrink" } },
      "README.md": "Not a recording.",
    });
    expect(code, output).toBe(0);
    expect(output).toContain("3 of 3 recordings");
  });

  test("fails on a difference or a broken file, and still replays the rest", async () => {
    const { code, output } = await replay({
      "broken.json": "{",
      "differs.json": { ...reply, expected: { ...reply.expected, content: "Other words." } },
      "same.json": reply,
    });
    expect(code, output).toBe(1);
    expect(output).toMatch(/FAIL broken\.json.*FAIL differs\.json.*Other words\..*ok +same\.json.*1 of 3/s);
  });

  test("fails on a folder with no recording", async () => {
    expect(await replay({})).toMatchObject({ code: 2, stderr: expect.stringContaining("holds no .json file") });
  });
});
