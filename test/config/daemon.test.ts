import { describe, expect, it } from "vitest";
import { configText, convertConfig } from "../../actions/lib/admin/migrate/config.js";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { goDurationMs } from "../../actions/lib/config/daemon.js";
import { parseConfig } from "../../actions/lib/config/parse.js";

const OLD = `server:
  poll_interval: 2m15s
  worker_count: 5
agents:
  planner: &model { backend: claude }
  executor: *model
watch:
  github: { repo: octo/lamp, label: 1.10 }
  jira: { project: LAMP, api_token: tulip-bulb }
executor:
  max_retries: 0
  command_timeout: 1.5h
  allowed_commands: [cargo]
`;

const load = (text) => parseConfig(Buffer.from(text), "old.yaml");
const convert = (text) => convertConfig(Buffer.from(text), "old.yaml");

describe("a Go duration", () => {
  it.each([
    ["1h2m3.5s", 3_723_500],
    ["250ms", 250],
    ["2000µs", 2],
    [".5m", 30_000],
    ...["30", 30, "", "1d", "-5s", "5 m"].map((value) => [value, null]),
  ])("%j is %j ms", (value, ms) => {
    expect(goDurationMs(value)).toBe(ms);
  });
});

describe("the SQLite daemon's config", () => {
  it("loads as it is, with notices that name the lines", () => {
    const { config, notices } = load(OLD);

    expect(config).toMatchObject({
      server: { poll_interval_ms: 135_000, max_concurrent: 5 },
      agents: {
        planner: { backend: "claude", allow: [] },
        executor: { backend: "claude", max_retries: 0, command_timeout_ms: 5_400_000, allow: ["cargo"] },
      },
      tracker: { github: { repo: "octo/lamp", labels: ["1.10"] } },
    });
    expect(notices).toEqual([
      expect.stringMatching(/^old\.yaml:2: .*`harness migrate`.*server\.worker_count as server\.max_concurrent/),
      expect.stringMatching(/^old\.yaml:13: executor\.allowed_commands is no longer the whole list/),
      expect.stringMatching(/^old\.yaml:9: watch\.jira has no effect/),
    ]);
  });

  it.each([
    ["2m15s", "135", /^old\.yaml:2: server\.poll_interval must be a duration with its unit/],
    ["worker_count: 5", "worker_count: 0", /^old\.yaml:3: .*must be more than 0.*server\.worker_count/],
    ["count: 5", "count: 5\n  max_concurrent: 2", /^old\.yaml:3: server\.worker_count is the old name .* Keep one/],
    ["[cargo]", "cargo", /^old\.yaml:13: .*must be a list.*executor\.allowed_commands/],
  ])("with %j as %j is refused in its own words", (right, wrong, message) => {
    expect(() => load(OLD.replace(right, wrong))).toThrow(message);
    expect(() => convert(OLD.replace(right, wrong))).toThrow(message);
  });

  it("converts to a file that means the same, needs no notice, and holds no secret", () => {
    const text = configText(convert(OLD), new Secrets());

    expect(load(text)).toEqual({ config: load(OLD).config, notices: [] });
    expect(text).toMatch(/^# +project: LAMP$/m);
    expect(text).not.toContain("tulip");
  });
});

describe("converting", () => {
  it("sets aside what has no effect or is not known, and says why", () => {
    const old = `server: { db_path: ./runs.jsonc, port: 80 }
agents: { executor: { model: glm-4.7, extra_args: [--quiet], api_key: tulip-bulb } }
`;
    const conversion = convert(old);

    expect(conversion.settings).toEqual({ server: {}, agents: { executor: { model: "glm-4.7" } } });
    expect(conversion.statePath).toBe("./runs.jsonc");
    expect(Object.fromEntries(conversion.dropped.map(({ key, reason }) => [key, reason]))).toEqual({
      "server.port": expect.stringContaining("no such setting"),
      "server.db_path": expect.stringContaining("harness-state"),
      "agents.executor.api_key": expect.stringContaining("api_key_env"),
      "agents.executor.extra_args": expect.stringContaining("built in"),
    });
    expect(configText(conversion, new Secrets())).not.toContain("tulip");
  });
});
