import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scripted } from "./scripted.js";

const FOLDER = new URL("../../../shared/recordings/", import.meta.url);

async function outcomeOf(ask) {
  const result = await ask().catch((error) => error);
  if (result.code === "model_refused") return { action: "stop" };
  if (result.kind === "overflow") return { action: "shrink" };
  if (result instanceof Error) throw result;
  const { prompt_tokens: prompt, completion_tokens: completion, cached_tokens: cached } = result.spend;
  return {
    content: result.content,
    reasoning: result.reasoning,
    tool_calls: result.toolCalls.map((call) => ({ name: call.name, arguments: call.arguments })),
    finish_reason: result.finishReason,
    usage: { prompt, completion, cached },
  };
}

test.skipIf(!existsSync(FOLDER))("recorded provider replies are read correctly", async () => {
  const names = readdirSync(FOLDER).filter((name) => name.endsWith(".json"));
  expect(names).not.toEqual([]);
  for (const name of names) {
    const { status, body, expected } = JSON.parse(readFileSync(new URL(name, FOLDER), "utf8"));
    const { ask } = await scripted([{ status, body }]);
    expect(await outcomeOf(ask), name).toEqual(expected);
  }
});
