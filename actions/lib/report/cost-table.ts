import type { Run, Spend } from "../run/schema.js";
import { table, type Block } from "./document.js";
import { cell, cellCode } from "./foreign-text.js";
import { cost, grouped } from "./wording.js";

function figures(spend: Spend): string[] {
  const cached = spend.cached_tokens > 0 ? ` (${grouped(spend.cached_tokens)} cached)` : "";
  return [grouped(spend.calls), grouped(spend.prompt_tokens) + cached, grouped(spend.completion_tokens), cost(spend)];
}

export function costTable({ usage }: Run): Block {
  if (usage.calls === 0) return null;
  const roles = Object.entries(usage.by_role).map(([role, spend]) => [
    cell(role),
    spend.models.map(cellCode).join(", "),
    ...figures(spend),
  ]);
  const total = ["**Total**", "", ...figures(usage)];
  return table(["Role", "Model", "Calls", "Tokens in", "Tokens out", "Cost"], [...roles, total], "Cost");
}
