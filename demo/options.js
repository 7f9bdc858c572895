import { parseArgs } from "node:util";

const USAGE = `Usage: npm start [-- OPTIONS]

Runs Harness on a small example repository, with the model replayed.

  --live            call a real model, with the key in GLM_API_KEY, DEEPSEEK_API_KEY,
                    ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY
  --model NAME      with --live: the model for every role
  --base-url URL    with --live: any Chat Completions server
  --unsandboxed     run commands without the sandbox
  -h, --help        show this text`;

const OPTIONS = {
  live: { type: "boolean" },
  model: { type: "string" },
  "base-url": { type: "string" },
  unsandboxed: { type: "boolean" },
  help: { type: "boolean", short: "h" },
};

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

export function readOptions() {
  let values;
  try {
    ({ values } = parseArgs({ options: OPTIONS }));
  } catch (error) {
    refuse(`${error.message}\n\n${USAGE}`);
  }
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const { live, model, "base-url": baseUrl, unsandboxed } = values;
  if (!live && (model || baseUrl)) refuse("--model and --base-url name a real model. Add --live.");
  return { live, model, baseUrl, unsandboxed };
}
