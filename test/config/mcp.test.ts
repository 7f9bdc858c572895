import { expect, it } from "vitest";
import { parseConfig } from "../../actions/lib/config/parse.js";

const parse = (...servers) =>
  parseConfig(Buffer.from(`mcp:\n  servers:\n${servers.map((each) => `    - {${each}}\n`).join("")}`), "harness.yml");
const TOOLS = "tools: {planner: [search]}";
const STDIO = `name: wiki, command: npx, ${TOOLS}`;
const http = (url = "https://wiki.example.com/mcp") => `name: wiki, url: "${url}", ${TOOLS}`;

it("reads arguments and variables as they were typed", () => {
  const [server] = parse(`${STDIO}, args: [--version, 1.10], env: {READ_ONLY: true}`).config.mcp.servers;
  expect(server).toMatchObject({ args: ["--version", "1.10"], env: { READ_ONLY: "true" }, tools: { reviewer: [] } });
});

it.each([
  [[`name: wiki, ${TOOLS}`], "mcp.servers[0] must have either `command` or `url`"],
  [[`${http()}, command: npx`], "mcp.servers[0] must have either `command` or `url`"],
  [[`${STDIO}, token_env: WIKI`], "token_env is only for a server with `url`"],
  [[`${http()}, secrets: [WIKI]`], "secrets is only for a server with `command`"],
  [["name: wiki, command: npx"], "tools must give a role a tool"],
  [["name: wiki, command: npx, tools: {planer: [search]}"], "Did you mean planner?"],
  [["name: wiki, command: npx, tools: {planner: [get.page, get_page]}"], "could not tell apart"],
  [[STDIO, http()], "mcp.servers[1].name is the name of an earlier server"],
  [[http("wiki.example.com")], "url must be a URL that starts with"],
])("refuses %j", (servers, message) => {
  expect(() => parse(...servers)).toThrow(message);
});

const PASTED = "ghp_0123456789abcdefghijklmn";

it.each([
  [`${STDIO}, env: {WIKI_TOKEN: ${PASTED}}`, "name that in secrets"],
  [`${STDIO}, secrets: [${PASTED}]`, "must be the name of an environment variable"],
  [`${http()}, token_env: ${PASTED}`, "must be the name of an environment variable"],
  [`${http()}, headers: {Authorization: Bearer ${PASTED}}`, "name that in token_env or secret_headers"],
  [http(`https://me:${PASTED}@wiki.example.com`), "must hold no password or key"],
  [http(`https://wiki.example.com/mcp?apiKey=${PASTED}`), "must hold no password or key"],
])("refuses a pasted secret without repeating it: %s", (server, message) => {
  expect(() => parse(server)).toThrow(message);
  expect(() => parse(server)).not.toThrow(PASTED);
});
