import assert from "node:assert/strict";
import { test } from "node:test";
import { rank } from "../src/rank.ts";

test("puts the highest score first", () => {
  assert.deepEqual(rank([1, 3, 2]), [3, 2, 1]);
});
