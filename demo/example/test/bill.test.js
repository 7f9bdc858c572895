import assert from "node:assert/strict";
import { test } from "node:test";
import { format, total } from "../src/bill.js";

test("a refund lowers the total", () => {
  assert.equal(total([{ cents: 1250 }, { cents: -300 }]), 950);
});

test("amounts are written in dollars", () => {
  assert.equal(format(1250), "$12.50");
  assert.equal(format(-300), "-$3.00");
});
