// Prices and limits by model. `npm run catalogue` renews catalogue.json, which names its source and its licence.
import type { Backend } from "../config/schema.js";
import catalogue from "./catalogue.json" with { type: "json" };

/** USD per million tokens. */
export interface Price {
  input: number;
  cached?: number;
  cache_write?: number;
  output: number;
}

export interface Listing {
  context: number;
  max_output?: number;
  price: Price;
  /** The price of a request whose prompt is longer than `above` tokens. */
  long?: Price & { above: number };
  images?: boolean;
  reasons?: boolean;
}

/** For a hosted model that the catalogue lacks. It is above what most models cost, so the budget errs towards stopping. */
export const CAUTIOUS_PRICE: Price = { input: 5, output: 25 };

/** By `provider/model`. The providers are Harness's backends, and a few vendors that have none. */
const MODELS = new Map<string, Listing>(Object.entries(catalogue.models));
const PROVIDERS = [...new Set([...MODELS.keys()].map((key) => key.split("/", 1).join("")))];

interface Named {
  backend: Backend;
  model: string;
  isLocal: boolean;
}

/**
 * A gateway puts the vendor before a model's name, and a reply puts a date after it. An open model on the user's own
 * server costs nothing that its vendor charges, so only the vendors of closed models are looked up there.
 */
export function listingOf({ backend, model, isLocal }: Named): Listing | undefined {
  const bare = model.toLowerCase().replace(/^.*\//, "").replace(/:\w+$/, "");
  const undated = bare.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "");
  const names = [bare, undated, undated.replaceAll(".", "-")];
  const providers = isLocal ? ["openai", "claude", "gemini"] : [backend, ...PROVIDERS];
  return providers.flatMap((provider) => names.flatMap((name) => MODELS.get(`${provider}/${name}`) ?? []))[0];
}
