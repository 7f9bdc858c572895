import assert from "node:assert/strict";
import { test } from "node:test";
import { Emitter } from "../src/emitter.ts";

test("a listener hears values until it unsubscribes", () => {
  const emitter = new Emitter<number>();
  const heard: number[] = [];
  const off = emitter.on((value) => heard.push(value));
  emitter.emit(1);
  off();
  emitter.emit(2);
  assert.deepEqual(heard, [1]);
});
