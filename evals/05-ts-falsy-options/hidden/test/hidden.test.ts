import assert from "node:assert/strict";
import { test } from "node:test";
import { withDefaults } from "../src/options.ts";

const DEFAULTS = { retries: 3, prefix: "app", colour: true };

test("keeps every value that is given", () => {
  const given = { retries: 0, prefix: "", colour: false };
  assert.deepEqual(withDefaults({ ...given }), given);
});

test("fills in what is left out or undefined", () => {
  assert.deepEqual(withDefaults({}), DEFAULTS);
  assert.deepEqual(withDefaults({ retries: undefined, prefix: undefined, colour: undefined }), DEFAULTS);
});
