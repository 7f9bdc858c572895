import assert from "node:assert/strict";
import { test } from "node:test";
import { rank } from "../src/rank.ts";

test("compares scores as numbers", () => {
  assert.deepEqual(rank([9, 100, 20]), [100, 20, 9]);
  assert.deepEqual(rank([-1, 2.5, -10, 11, 11]), [11, 11, 2.5, -1, -10]);
});

test("leaves its argument alone", () => {
  const scores = [9, 100, 20];
  rank(scores);
  assert.deepEqual(scores, [9, 100, 20]);
});
