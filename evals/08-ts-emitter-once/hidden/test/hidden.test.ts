import assert from "node:assert/strict";
import { test } from "node:test";
import { Emitter } from "../src/emitter.ts";

test("it hears one value, and the others hear all in order", () => {
  const emitter = new Emitter<number>();
  const heard: string[] = [];
  emitter.on((value) => heard.push(`first ${value}`));
  emitter.once((value) => heard.push(`once ${value}`));
  emitter.on((value) => heard.push(`last ${value}`));
  emitter.emit(1);
  emitter.emit(2);
  assert.deepEqual(heard, ["first 1", "once 1", "last 1", "first 2", "last 2"]);
});

test("it can unsubscribe before any value", () => {
  const emitter = new Emitter<number>();
  const heard: number[] = [];
  emitter.once((value) => heard.push(value))();
  emitter.emit(1);
  assert.deepEqual(heard, []);
});

test("it does not hear what it emits itself", () => {
  const emitter = new Emitter<number>();
  const heard: number[] = [];
  emitter.once((value) => {
    heard.push(value);
    if (value === 1) emitter.emit(2);
  });
  emitter.emit(1);
  assert.deepEqual(heard, [1]);
});
