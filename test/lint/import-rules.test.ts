import { join } from "node:path";
import { Linter } from "eslint";
import typescript from "typescript-eslint";
import { expect, test } from "vitest";
import { importsPointDown } from "../../scripts/import-rules.js";
import { ROOT } from "../support/shipped.js";

const CONFIG = {
  files: ["**/*.ts"],
  languageOptions: { parser: typescript.parser },
  plugins: { harness: { rules: { down: importsPointDown } } },
  rules: { "harness/down": "error" },
};

const messagesOf = (path, source) =>
  new Linter().verify(source, CONFIG, join(ROOT, "actions/lib", path)).map(({ message }) => message);

test.each([
  ["run/new.ts", 'import { plan } from "../pipeline/plan.js";', /points up/],
  ["run/new.ts", 'import type { Host } from "../runtime/host.js";', /points up/],
  ["admin/new.ts", 'await import("../../cli/run.js");', /points up/],
  ["run/schema.ts", 'import type { Queue } from "./queue.js";', /circle: run.queue.ts -> run.schema.ts/],
  ["pipeline/unblock.ts", 'import "./stages.js";', /circle: .*stages.ts -> .*execute.ts -> .*unblock.ts/],
  ["drawer/new.ts", "export {};", /in a layer/],
])("the linter refuses %s with %s", (path, source, message) => {
  expect(messagesOf(path, source)).toEqual([expect.stringMatching(message)]);
});

test("the linter lets an import point down or across", () => {
  expect(messagesOf("pipeline/new.ts", 'import "./plan.js"; import "../run/schema.js";')).toEqual([]);
});
