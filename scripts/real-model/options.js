import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { refuse } from "../../demo/options.js";
import { ISSUES } from "./issues.js";

const NAMES = ISSUES.map(({ name }) => name);

const USAGE = `Usage: npm run real-model -- --base-url URL --model NAME [OPTIONS] [ISSUE ...]

Runs small issues on a real model, and scores each with hidden tests. The issues: ${NAMES.join(", ")}.

  --role JSON     further config keys for every role, such as '{"context_tokens": 8192}'
  --minutes N     the budget of one issue (default 15)
  --reviews N     min_iterations (default 1)
  --cli FILE      the build of Harness to run (default dist/cli/index.js)
  --json          print the results as JSON`;

const OPTIONS = {
  "base-url": { type: "string" },
  model: { type: "string" },
  role: { type: "string", default: "{}" },
  minutes: { type: "string", default: "15" },
  reviews: { type: "string", default: "1" },
  cli: { type: "string", default: join(import.meta.dirname, "../../dist/cli/index.js") },
  json: { type: "boolean" },
};

function configOf(values) {
  const role = { backend: "openai", base_url: values["base-url"], model: values.model, max_calls: 15 };
  Object.assign(role, JSON.parse(values.role));
  const reviews = Number(values.reviews);
  return {
    agents: {
      planner: role,
      executor: { max_retries: 1, command_timeout_ms: 30_000, ...role },
      reviewer: { min_iterations: reviews, max_iterations: reviews + 2, ...role },
    },
    tasks: { min_timeout_ms: 300_000, max_replans: 1 },
    setup: { command: "" },
    ci: { command: "python3 -m compileall -q ." },
    budget: { max_minutes: Number(values.minutes), max_rounds: 4, max_usd: 0.5, max_tokens: 300_000 },
  };
}

export function readOptions() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    if (!values["base-url"] || !values.model) throw new Error("Give both --base-url and --model.");
    const unknown = positionals.find((name) => !NAMES.includes(name));
    if (unknown) throw new Error(`There is no issue named ${unknown}.`);
    const issues = [...new Set(positionals.length > 0 ? positionals : NAMES)].map(
      (name) => ISSUES[NAMES.indexOf(name)],
    );
    return { issues, config: configOf(values), cli: resolve(values.cli), json: values.json };
  } catch (error) {
    refuse(`${error.message}\n\n${USAGE}`);
  }
}
