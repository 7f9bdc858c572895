import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Failure } from "../../actions/lib/base/failure.js";
import { CONFIG_PATH, parseConfig } from "../../actions/lib/config/parse.js";

const defaults = parseConfig(null, CONFIG_PATH).config;
const load = (text) => parseConfig(Buffer.from(text), "harness.yml");

function refusal(text) {
  try {
    load(text);
  } catch (error) {
    expect(error).toBeInstanceOf(Failure);
    expect(error.code).toBe("config");
    return error.message;
  }
  throw new Error("The config loaded.");
}

describe("a config that loads", () => {
  test.each([
    "",
    "# later\n",
    "---\n",
    "ci:\n",
    "ci:\n  retries:\n  env:\n    A:\nagents:\n  planner:\n    price: ~\n",
  ])("%j gives the defaults", (text) => expect(load(text)).toEqual({ config: defaults, notices: [] }));

  test("keys with no effect load with a notice", () => {
    const { notices } = load("server:\n  db_path: runs.db\nagents:\n  executor:\n    extra_args: [--quiet]\n");
    expect(notices).toEqual([
      expect.stringContaining("harness.yml:2: server.db_path has no effect"),
      expect.stringContaining("harness.yml:5: agents.executor.extra_args has no effect"),
    ]);
  });

  test("a long idle_timeout_ms loads with no notice", () => {
    expect(load("agents:\n  planner:\n    idle_timeout_ms: 900000\n").notices).toEqual([]);
  });

  test("the daemon's full config loads as it is", () => {
    const { config, notices } = load(`# The lamp firmware.
tracker:
  github:
    active_states: ['open']
    labels: ["bot", "small fix"]
    repo: octo/lamp
  local_dir: ./todo

ci: { timeout_ms: 45000, command: "cargo test --locked" }

git:
  base_branch: mirror/trunk
  remote: mirror
  two_commit_exclude: ["*.snap", "Cargo.lock", "third_party/", "*.pb.*"]
  two_commit_pr: false
  worktree_root: ../trees

agents:
  reviewer:
    max_iterations: 4
    min_iterations: 2
    base_url: "http://127.0.0.1:7001/v1"
    api_key_env: "REVIEW_KEY"
    model: "careful-1"
    backend: deepseek
  executor:
    extra_args: ["--no-color"]
    command_timeout_ms: 90000
    max_retries: 1
    base_url: "http://127.0.0.1:7002/api/v4/"
    api_key_env: WORK_KEY
    model: quick-2.5
    backend: glm
  planner: { backend: glm, model: deep-3.0, api_key_env: WORK_KEY, base_url: "http://127.0.0.1:7002/api/v4/" }

server:
  db_path: lamp.jsonc
  stall_timeout_ms: 240000
  max_concurrent: 7
  poll_interval_ms: 5000
`);
    const glm = { backend: "glm", api_key_env: "WORK_KEY", base_url: "http://127.0.0.1:7002/api/v4/" };
    expect(config).toMatchObject({
      tracker: {
        local_dir: "./todo",
        github: { repo: "octo/lamp", labels: ["bot", "small fix"], active_states: ["open"] },
      },
      ci: { command: "cargo test --locked", timeout_ms: 45_000 },
      git: {
        remote: "mirror",
        base_branch: "mirror/trunk",
        worktree_root: "../trees",
        two_commit_pr: false,
        two_commit_exclude: ["*.snap", "Cargo.lock", "third_party/", "*.pb.*"],
      },
      agents: {
        planner: { ...glm, model: "deep-3.0" },
        executor: { ...glm, model: "quick-2.5", max_retries: 1, command_timeout_ms: 90_000 },
        reviewer: { backend: "deepseek", model: "careful-1", min_iterations: 2, max_iterations: 4 },
      },
      server: { poll_interval_ms: 5000, max_concurrent: 7, stall_timeout_ms: 240_000 },
    });
    expect(notices.toSorted()).toEqual([
      expect.stringContaining("agents.executor.extra_args has no effect"),
      expect.stringContaining("server.db_path has no effect"),
    ]);
  });

  test("a byte order mark and CRLF change nothing", () => {
    const text = "ci:\n  command: |\n    make\n    make test\n";
    expect(load(`\uFEFF${text.replaceAll("\n", "\r\n")}`).config.ci.command).toBe("make\nmake test");
  });

  test("anchors and merge keys share settings between roles", () => {
    const { agents } = load(`
local: &local {base_url: "http://127.0.0.1:8080/v1", model: 3.10}
agents:
  planner: *local
  executor: {<<: *local, max_retries: 1}
`).config;
    expect(agents.planner.model).toBe("3.10");
    expect(agents.executor).toMatchObject({ model: "3.10", max_retries: 1 });
  });

  test("text that looks like a number stays as it was typed", () => {
    const { git, ci } = load("git: {base_branch: 1.10}\nci: {command: true, env: {GO: 1.20, MASK: 022}}").config;
    expect([git.base_branch, ci.command, ci.env]).toEqual(["1.10", "true", { GO: "1.20", MASK: "022" }]);
  });

  test("extra_body keeps its types and nulls", () => {
    const { agents } = load("agents: {planner: {extra_body: {thinking: null, top_p: 0.50}}}").config;
    expect(agents.planner.extra_body).toEqual({ thinking: null, top_p: 0.5 });
  });
});

describe("a config that is refused", () => {
  test.each([
    ["ci:\n  comand: make", ":2: ci.comand is not a known key. Did you mean command?"],
    ["ci:\n  timeoutMs:", "Did you mean timeout_ms?"],
    ["ci:\n  timeout: 5", "Did you mean timeout_ms?"],
    ["agent:\n  planner:", "Did you mean agents?"],
    ["max_concurrent: 2", "it belongs under server."],
    ["agents:\n  planner:\n    max_iterations: 2", "it belongs under agents.reviewer."],
    ["git:\n  ci:\n    command: make", "it belongs at the top level."],
    ["ci.command: make", "Write each part as a nested key."],
    ["sandbox:\n  bananas: 1", "The keys here are mode, network, ports, max_memory_mb, max_processes."],
    ["constructor: 1", "constructor is not a known key"],
    ["agents: {planner: {backend: deepsek}}", "The nearest is deepseek."],
    ["agents: {planner: {base_url: 'localhost:8080'}}", "starts with https://"],
    ["agents: {planner: {price: {input: 1}}}", "price.output is missing"],
    ["agents: {planner: {extra_headers: {'a b': c}}}", "is not a header name"],
    ["agents: {planner: {max_tokens: 9, context_tokens: 9}}", "leaves no room for a prompt"],
    ["agents:\n  reviewer:\n    max_iterations: 2", ":3: agents.reviewer.min_iterations (3 by default) is more than"],
    ["ci: {timeout_ms: 10m}", "ci.timeout_ms must be a number"],
    ["ci: {timeout_ms: 9999999999}", "must be at most 2147483647"],
    ["ci: {command: false}", 'Write "" for none'],
    ["sandbox:\n  ports:\n    - 80\n    - 0", ":4: sandbox.ports[1] must be more than 0"],
    ["ci:\n  retries: 1\n  retries: 2", ":3: retries is already set on line 2"],
    ["ci:\n\tretries: 1", ":2: A tab indents this line"],
    ["ci:\n---\ngit:", ":2: A second YAML document"],
    ["ci:\n  paths_ignore:\n    - *.md", ":3: *.md names no anchor"],
    ["ci:\n  command: ! grep TODO", 'a leading "!"'],
    ["ci: &a\n  env: *a", "*a names no anchor"],
    ["x-a: &a\n  modle: m\nagents:\n  planner:\n    <<: *a", ":2: agents.planner.modle"],
    ["ci:\n  retries:\u00a01\n  command: make", ":2: This line has a no-break space"],
    ["```yaml\nci:\n  retries: 1\n```", "Markdown fence"],
    ["- ci", "The file must hold `key: value` lines"],
  ])("%j names the place and the fix", (text, expected) => expect(refusal(text)).toContain(expected));

  test("every problem is reported at once, in the file's order", () => {
    const message = refusal("gti:\nci:\n  retries: -1\n  retries: -2\nagents:\n  reviewer:\n    min_iterations: 9\n");
    expect(message.match(/^harness\.yml:\d/gm).map((start) => start.at(-1))).toEqual(["1", "4", "4", "7"]);
  });

  test.each([
    ["api_key_env", "sk-ant-0123"],
    ["api_key_env", "gsk_AbCdEfGhIjKlMnOpQrStUv12"],
    ["api_key_env", "0123abcd.AbCdEf"],
    ["api_key", "sk-ant-0123"],
    ["base_url", "https://me:hunter2@models.test/v1"],
  ])("a secret pasted into %s is not echoed", (key, secret) => {
    const message = refusal(`agents:\n  planner:\n    ${key}: ${secret}`);
    expect(message).toContain(`harness.yml:3: agents.planner.${key} `);
    expect(message).not.toContain(secret);
  });

  test("other encodings and oversized files are named", () => {
    expect(refusal(Buffer.from("ci:\n", "utf16le"))).toContain("not UTF-8");
    expect(refusal(Buffer.from("# café\n", "latin1"))).toContain("not UTF-8");
    expect(refusal("#".repeat(70_000))).toContain("64 KiB");
  });

  test("any text loads or gives a Failure", () => {
    const pieces = ["ci:", "env:", "\n", "  ", "- ", "&a ", "*a", "<<: ", "[", "]", "{", "}", "? ", "1", "!!set ", '"'];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(""));
    const check = (text) => {
      try {
        load(text);
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
      }
    };
    fc.assert(fc.property(texts, check), { seed: 1, numRuns: 1000 });
  });
});

test("protected paths that leave the config open load with a notice", () => {
  expect(load("protected_paths: [migrations/]").notices).toEqual([expect.stringContaining("Add .github/")]);
  expect(load("protected_paths: [migrations/, .github/]").notices).toEqual([]);
});
