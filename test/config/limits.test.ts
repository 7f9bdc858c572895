import { expect, test } from "vitest";
import { timeLimitOf } from "../../actions/lib/config/limits.js";
import { configSchema } from "../../actions/lib/config/schema.js";

test.each([
  [30_000, undefined, 30_000],
  [30_000, 300_000, 300_000],
  [600_000, 300_000, 600_000],
  [undefined, 300_000, null],
])("a task's limit of %s with tasks.min_timeout_ms %s is %s", (timeout_ms, min_timeout_ms, limit) => {
  expect(timeLimitOf({ timeout_ms }, configSchema.parse({ tasks: { min_timeout_ms } }))).toBe(limit);
});
