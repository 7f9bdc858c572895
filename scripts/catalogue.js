// Writes the table of prices and limits from LiteLLM's catalogue. Rebuild dist/ afterwards.
//
//   npm run catalogue            from the catalogue's main branch
//   npm run catalogue -- FILE    from a copy, such as the one in LiteLLM's Python package
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";

const SOURCE = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const TARGET = new URL("../actions/lib/model/catalogue.json", import.meta.url);
const FEWEST_MODELS = 100;

/** The catalogue's name for each provider, and Harness's. */
const PROVIDERS = {
  zai: "glm",
  deepseek: "deepseek",
  anthropic: "claude",
  openai: "openai",
  gemini: "gemini",
  ...Object.fromEntries(["mistral", "xai", "moonshot", "minimax", "dashscope"].map((name) => [name, name])),
};
const NOT_FOR_CODE = /^ft:|audio|tts|search|robotics|computer-use|realtime|gemma/;

const perMillion = (cost) => (cost ? Number((cost * 1e6).toPrecision(6)) : undefined);

function priceOf(entry, suffix = "") {
  return {
    input: perMillion(entry[`input_cost_per_token${suffix}`]),
    cached: perMillion(entry[`cache_read_input_token_cost${suffix}`]),
    cache_write: perMillion(entry[`cache_creation_input_token_cost${suffix}`]),
    output: perMillion(entry[`output_cost_per_token${suffix}`] ?? entry.output_cost_per_token),
  };
}

function listingOf(entry) {
  const [, suffix, thousands] =
    Object.keys(entry)
      .map((key) => /^input_cost_per_token(_above_(\d+)k_tokens)$/.exec(key))
      .find(Boolean) ?? [];
  return {
    context: entry.max_input_tokens,
    max_output: entry.max_output_tokens,
    price: priceOf(entry),
    long:
      suffix && entry[`input_cost_per_token${suffix}`]
        ? { above: thousands * 1000, ...priceOf(entry, suffix) }
        : undefined,
    images: entry.supports_vision || undefined,
    reasons: entry.supports_reasoning || undefined,
  };
}

const [file] = process.argv.slice(2);
const source = file
  ? JSON.parse(await readFile(resolve(process.env.INIT_CWD ?? "", file), "utf8"))
  : await (await fetch(SOURCE)).json();
const models = new Map();
for (const [key, entry] of Object.entries(source)) {
  const provider = PROVIDERS[entry.litellm_provider];
  const isComplete = entry.input_cost_per_token && entry.output_cost_per_token && entry.max_input_tokens;
  if (provider && isComplete && ["chat", "responses"].includes(entry.mode) && !NOT_FOR_CODE.test(key))
    models.set(`${provider}/${key.replace(/^.*\//, "").toLowerCase()}`, listingOf(entry));
}
if (models.size < FEWEST_MODELS)
  throw new Error(`Only ${models.size} models were found. The catalogue's format may have changed.`);

// A line for each model keeps a renewal's diff readable.
const rows = [...models].sort().map(([name, listing]) => `    ${JSON.stringify(name)}: ${JSON.stringify(listing)}`);
const head = {
  source: SOURCE,
  licence: "MIT, Copyright (c) 2023 Berri AI. See catalogue.LICENSE.",
  renewed: new Date().toISOString().slice(0, 10),
};
await writeFile(TARGET, `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "models": {\n${rows.join(",\n")}\n  }\n}\n`);
console.log(`Wrote ${models.size} models.`);
