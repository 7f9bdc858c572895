import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startModel } from "./model-server.js";
import { readOptions, refuse } from "./options.js";
import { replay } from "./replay.js";
import { createExample, ENV, ISSUE_FILE } from "./repository.js";
import { heading, showIssue, showRun } from "./show.js";

const CLI = join(import.meta.dirname, "../dist/cli/index.js");
const SANDBOX_TRIAL = ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"];

function works(program, args) {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

function chooseSandbox({ live, unsandboxed }) {
  if (unsandboxed) return { mode: "none", note: "Commands run UNSANDBOXED, as --unsandboxed asks." };
  if (works("bwrap", SANDBOX_TRIAL)) return { mode: "bubblewrap", note: "Commands run in the bubblewrap sandbox." };
  if (live) {
    refuse(
      "There is no usable bwrap here, so a real model's commands would run with your rights. " +
        "Install bubblewrap (Linux only), or add --unsandboxed to accept that.",
    );
  }
  return { mode: "none", note: "Commands run UNSANDBOXED, since there is no usable bwrap here." };
}

async function chooseModel({ live, model, baseUrl }) {
  if (live) {
    const note = `The model is live: ${model ?? "the default for your key"}. A hosted one bills you.`;
    return { settings: { model, base_url: baseUrl }, env: ENV, note };
  }
  const server = await startModel(replay());
  return {
    settings: { backend: "openai", base_url: server.url, model: "replayed", price: { input: 0, output: 0 } },
    env: { ...ENV, OPENAI_API_KEY: undefined },
    note: `The model is replayed from a script, over HTTP at ${server.url}.\nThe tools, git, the checks and the state are real.`,
    close: server.close,
  };
}

function writeConfig(file, { settings }, { mode }) {
  const config = {
    agents: { planner: settings, executor: settings, reviewer: settings },
    setup: { command: "" },
    ci: { command: "node --test" },
    sandbox: { mode },
  };
  // JSON is YAML.
  writeFileSync(file, JSON.stringify(config, null, 2));
}

/** The run is undefined when Harness refused to start, and has said why. */
async function runHarness(dir, configFile, env) {
  const args = [CLI, "run", ISSUE_FILE, "--config", configFile, "--json"];
  const child = spawn(process.execPath, args, { cwd: dir, env, stdio: ["ignore", "pipe", "inherit"] });
  const [json, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { code: code ?? 1, run: json ? JSON.parse(json).runs[0] : undefined };
}

const options = readOptions();
if (!works("git", ["--version"])) refuse("The demo needs git, and there is none on PATH. Install it.");
const sandbox = chooseSandbox(options);
const model = await chooseModel(options);
console.log(`${model.note}\n${sandbox.note}`);

const root = mkdtempSync(join(tmpdir(), "harness-demo-"));
const dir = join(root, "shared-tab");
const configFile = join(root, "harness.yml");
createExample(dir);
writeConfig(configFile, model, sandbox);
showIssue(dir);

heading(`harness run ${ISSUE_FILE}`);
const { code, run } = await runHarness(dir, configFile, model.env);
await model.close?.();
if (run) showRun(dir, run);
else rmSync(root, { recursive: true });
process.exitCode = code;
