import assert from "node:assert/strict";
import { test } from "node:test";
import { withDefaults } from "../src/options.ts";

test("fills in what is left out", () => {
  assert.deepEqual(withDefaults({ retries: 5 }), { retries: 5, prefix: "app", colour: true });
});
