import assert from "node:assert/strict";
import { test } from "node:test";
import { Router } from "../src/router.ts";

test("finds a route with its parameters", () => {
  const router = new Router();
  router.add("/users/:id", "user");
  assert.deepEqual(router.find("/users/7"), { name: "user", params: { id: "7" } });
  assert.equal(router.find("/users"), null);
});
