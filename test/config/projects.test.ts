import { describe, expect, test } from "vitest";
import { parseConfig } from "../../actions/lib/config/parse.js";
import { configFor, projectOf, route } from "../../actions/lib/config/projects.js";

const load = (text) => parseConfig(Buffer.from(text), "harness.yml").config;
const config = load(`
setup: { command: make deps }
ci: { command: make test }
projects:
  - { name: shop, urls: [shop.example.com], keywords: [cart, C++], ci: make shop }
  - { name: admin, urls: ["https://shop.example.com/admin"], keywords: [report, export, 后台], setup: "" }
  - { name: core, default: true }
`);

test.each([
  ["The cart fails at https://shop.example.com/admin/users.", "admin"],
  ["Export a report, see [this](https://www.shop.example.com/administer)", "shop"],
  ["https://shop.example.com.other.example/ is slow", "core"],
  ["Export the CART as a report", "admin"],
  ["The cart report", "shop"],
  ["Build with C++ 20", "shop"],
  ["修复后台页面", "admin"],
  ["Cartography, as in https://other.example/cart <!-- cart or export? -->", "core"],
])("%j is routed to %s", (body, name) => expect(route(config.projects, { title: "", body }).name).toBe(name));

test("with no default, an issue may have no project", () => {
  expect(route(config.projects.slice(0, 2), { title: "Typo", body: "" })).toBeNull();
});

test("a run that has a plan keeps its project", () => {
  expect(projectOf(config.projects, { title: "The cart", body: "", plan: {}, project: "admin" }).name).toBe("admin");
});

test.each([
  ["The cart", "make deps", "make shop"],
  ["An export", "", "make test"],
  ["[RESEARCH] The cart", "", ""],
])("%j has the setup %j and the CI %j", (title, setup, ci) => {
  const own = configFor(config, { title, body: "", plan: null, analysis: null });
  expect([own.setup.command, own.ci.command]).toEqual([setup, ci]);
});

describe("a mistake in a list of entries", () => {
  test.each([
    ["projects:\n  web:\n    paths: [web/]", ":1: projects must be a list of entries, each starting with"],
    ["projects:\n  - name: a\n  - paths: [b/]", ":3: projects[1].name is missing"],
    ["projects:\n  - name: a\n  - name: a", ":3: projects[1].name is the name of an earlier project"],
    ["projects:\n  - name: a\n    keyword: [b]", ":3: projects[0].keyword is not a known key. Did you mean keywords?"],
    ["projects:\n  - name: a\n    timeout_ms: 5", "The keys here are name, paths,"],
    ["projects:\n  - name: a\n    ci:\n      command: make", ":3: projects[0].ci must be one command"],
    ["projects:\n  - name: a\n    setup: false", 'projects[0].setup must be one command, as text. Write "" for none'],
    ["keywords: [a]", "it belongs in an entry of projects."],
    ["mcp:\n  token_env: A", "it belongs in an entry of mcp.servers."],
    ["mcp:\n  servers:\n    - name: a\n      planner: [b]", "it belongs under tools in an entry of mcp.servers."],
  ])("%j is explained", (text, message) => expect(() => load(text)).toThrow(message));
});

test.each([
  "https://www.tapd.cn/tapd_fe/12345678/story/detail/1112345678001000042",
  "https://www.tapd.cn/12345678/bugtrace/bugs/view/1112345678001000042",
  "https://www.tapd.cn/tapd_fe/t/index/12345678?workitemId=1112345678001000042",
])("the workspace of %s outranks keywords and the links in the text", (url) => {
  const { projects } = load(`projects:
  - { name: near, urls: [tapd.cn/1234567, shop.example.com], keywords: [cart], default: true }
  - { name: own, urls: [tapd.cn/12345678] }`);
  const item = { issue_id: "TAPD-1112345678001000042", issue_url: url };
  expect(route(projects, { ...item, title: "The cart", body: "https://shop.example.com/" }).name).toBe("own");
  expect(route(projects, { title: "The cart", body: `See ${url}.` }).name).toBe("own");
});
