import assert from "node:assert/strict";
import { test } from "node:test";
import { match } from "../src/match.ts";
import { Router } from "../src/router.ts";

test("the rest is one or more segments, decoded", () => {
  assert.deepEqual(match("/files/*path", "/files/a/b.txt"), { path: "a/b.txt" });
  assert.deepEqual(match("/:user/*path", "/7/a%20b"), { user: "7", path: "a b" });
  assert.equal(match("/files/*path", "/files"), null);
  assert.equal(match("/files/*path", "/other/a"), null);
  assert.equal(match("/files/:name", "/files/a/b"), null);
});

test("a route that takes the rest comes last, and otherwise the first wins", () => {
  const router = new Router();
  router.add("/files/*path", "rest");
  router.add("/files/a/*path", "later rest");
  router.add("/files/:name", "one");
  router.add("/files/new", "later one");
  assert.deepEqual(router.find("/files/new"), { name: "one", params: { name: "new" } });
  assert.deepEqual(router.find("/files/a/b"), { name: "rest", params: { path: "a/b" } });
  assert.equal(router.find("/other"), null);
});
