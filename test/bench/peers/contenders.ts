/**
 * A contender has `launch({ url, home })`, which says how to start it on the model at `url`; the `tool` that runs a
 * command; and the reply that will `finish` its conversation. Update checks, telemetry and model lists are off.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles } from "../../support/repository.js";
import { analysis, call, configFor, pass, plan, report } from "../../support/script.js";
import { fromNpm, fromPyPI } from "./install.js";

const TASK = "Make greet.sh print hello.";
const DONE = { content: "Done." };

export function harness(packageRoot) {
  const { version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  return {
    name: "Harness",
    version,
    dir: join(packageRoot, "dist"),
    program: join(packageRoot, "dist/cli/index.js"),
    tool: "run",
    finish: report(),
    otherRoles: { analyst: analysis(), planner: plan(), reviewer: pass() },
    launch({ url, home }) {
      writeFiles(home, { "harness.yml": configFor({ url }, { sandbox: { mode: "bubblewrap" } }) });
      return { args: ["run", "--config", join(home, "harness.yml"), "-m", TASK] };
    },
  };
}

export function floor() {
  const script = fileURLToPath(new URL("floor.js", import.meta.url));
  const launch = ({ url }) => ({ args: [script, url] });
  return { name: "floor", program: process.execPath, tool: "bash", finish: DONE, launch };
}

export function pi() {
  return {
    name: "pi",
    ...fromNpm("pi", "@mariozechner/pi-coding-agent"),
    tool: "bash",
    finish: DONE,
    launch({ url, home }) {
      const bench = { baseUrl: url, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] };
      writeFiles(home, { ".pi/agent/models.json": JSON.stringify({ providers: { bench } }) });
      return {
        args: ["--provider", "bench", "--model", "scripted", "--print", TASK],
        env: { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
      };
    },
  };
}

export function opencode() {
  const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
  return {
    name: "opencode",
    ...fromNpm("opencode", "opencode-ai"),
    tool: "bash",
    moreArguments: { description: "Print a number" },
    finish: DONE,
    launch({ url }) {
      const bench = { npm: "@ai-sdk/openai-compatible", options: { baseURL: url }, models: { scripted: {} } };
      const config = { provider: { bench }, enabled_providers: ["bench"], model: "bench/scripted", share: "disabled" };
      return {
        // With a title it does not ask the model for one.
        args: ["run", "--title", "Greeting", TASK],
        env: {
          ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, "true"])),
          OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
          npm_config_offline: "true",
        },
      };
    },
  };
}

export function miniSweAgent() {
  return {
    name: "mini-swe-agent",
    ...fromPyPI("mini-swe-agent", "mini"),
    tool: "bash",
    finish: call("bash", { command: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" }),
    launch: ({ url }) => ({
      args: ["--model", "openai/scripted", "--yolo", "--exit-immediately", "--task", TASK],
      env: {
        OPENAI_API_BASE: url,
        OPENAI_API_KEY: "none",
        MSWEA_CONFIGURED: "true",
        MSWEA_COST_TRACKING: "ignore_errors",
        LITELLM_LOCAL_MODEL_COST_MAP: "True",
      },
    }),
  };
}
