import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { runSchema, STATUSES } from "../../actions/lib/run/schema.js";
import { runProcess } from "../support/process.js";

const ROOT = join(import.meta.dirname, "../..");
const DOCS = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const PAGES = ["README.md", "CONTRIBUTING.md", ...DOCS];

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];
const nodesOf = (page, ...types) => descendants(fromMarkdown(read(page))).filter(({ type }) => types.includes(type));
const yamlIn = (page) => nodesOf(page, "code").filter(({ lang }) => lang === "yaml");
const isWorkflow = ({ value }) => /^(on|jobs):|\buses: /m.test(value);

function anchorsOf(page) {
  return nodesOf(page, "heading").map((heading) => {
    const title = descendants(heading).map(({ value }) => value ?? "");
    return title
      .join("")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
  });
}

describe("the docs", () => {
  test("have tables that match the schema, the actions and the workflows", async () => {
    const { code, output } = await runProcess(process.execPath, ["scripts/docs.js", "--check"], { cwd: ROOT });

    expect(code, output).toBe(0);
  });

  const examples = PAGES.flatMap((page) =>
    yamlIn(page)
      .filter((block) => !isWorkflow(block))
      .map(({ value, position }) => [`${page}:${position.start.line}`, value]),
  );
  test.each(examples)("show a config at %s that loads, with no idle key", (place, yaml) => {
    expect(parseConfig(Buffer.from(yaml), place).notices).toEqual([]);
  });

  test.each(PAGES)("link from %s only to files and headings that exist", (page) => {
    const targets = nodesOf(page, "link", "image", "definition").map(({ url }) => url);
    const broken = targets.filter((url) => {
      if (URL.canParse(url)) return false;
      const [path, anchor] = url.split("#");
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
    });

    expect(broken).toEqual([]);
  });

  test("show the example workflow as it is", () => {
    expect(`${yamlIn("docs/getting-started.md").find(isWorkflow).value}\n`).toBe(read("examples/harness.yml"));
  });

  test("key troubleshooting by messages that the source holds", () => {
    const sources = readdirSync(join(ROOT, "actions"), { recursive: true }).filter((name) => name.endsWith(".ts"));
    const text = sources.map((name) => read(`actions/${name}`)).join("");
    const messages = [...read("docs/troubleshooting.md").matchAll(/^\| `(.+?)` \|/gm)].map(([, message]) => message);

    expect(messages.length).toBeGreaterThan(30);
    expect(messages.flatMap((message) => message.split(/ ?… ?/)).filter((part) => !text.includes(part))).toEqual([]);
  });

  test("name every field and status of a run", () => {
    const named = nodesOf("docs/state.md", "inlineCode").map(({ value }) => value);

    expect([...Object.keys(runSchema.shape), ...STATUSES].filter((name) => !named.includes(name))).toEqual([]);
  });
});

describe("the README", () => {
  test("lists every page of the docs", () => {
    expect(nodesOf("README.md", "link").map(({ url }) => url)).toEqual(expect.arrayContaining(DOCS));
  });
});
