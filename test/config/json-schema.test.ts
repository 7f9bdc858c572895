import Ajv from "ajv";
import addFormats from "ajv-formats";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { ROOT, shipped } from "../support/shipped.js";

const ajv = addFormats(new Ajv({ allowUnionTypes: true }));
const validate = ajv.compile(JSON.parse(shipped("schemas/config.json")));
const complaints = (yaml) => (validate(parse(yaml, { merge: true })) ? "" : ajv.errorsText(validate.errors));
const load = (yaml) => parseConfig(Buffer.from(yaml), "harness.yml");

test.each([
  "# Nothing yet.",
  "ci:\nagents:\n  reviewer:",
  "agents: { planner: { api_key_env: GLM_API_KEY, base_url: 'https://example.com/v1' } }",
  "ci: { env: { PORT: 5432, CI: true } }\ngit: { base_branch: 1.10 }",
  "x-model: &model { model: glm-4.7 }\nagents: { planner: { <<: *model } }",
])("an editor and the loader both take %j", (yaml) => {
  expect(complaints(yaml)).toBe("");
  expect(() => load(yaml)).not.toThrow();
});

test.each([
  "cl: {}",
  "ci: { comand: make }",
  "ci: { command: false }",
  "sandbox: { mode: docker }",
  "budget: { max_usd: 0 }",
])("an editor and the loader both refuse %j", (yaml) => {
  expect(complaints(yaml)).not.toBe("");
  expect(() => load(yaml)).toThrow();
});

test("an editor takes each config that the docs show, unless it loads with a notice", () => {
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const blocks = pages.flatMap((page) => [...shipped(`docs/${page}`).matchAll(/^```yaml\n(.*?)^```/gms)]);
  const configs = blocks.map(([, yaml]) => yaml).filter((yaml) => !/^(on|jobs):|\buses: /m.test(yaml));

  expect(configs.length).toBeGreaterThan(10);
  expect(configs.filter((yaml) => complaints(yaml) && load(yaml).notices.length === 0)).toEqual([]);
});
