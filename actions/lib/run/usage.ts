// What a run has spent, and on which of its models.
import type { Share, Spend, Usage } from "./schema.js";

const STAND_INS = ["fallback", "escalate"] as const;
/** The config's key for a model that answers in place of a role's own. */
export type StandIn = (typeof STAND_INS)[number];

const NOTHING = { calls: 0, prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0, cost_usd: 0, unpriced_tokens: 0 };
const AMOUNTS = Object.keys(NOTHING) as (keyof typeof NOTHING)[];

/** Who calls a model, such as "planner" or "planner's fallback". */
export function callerName(role: string, standIn?: StandIn): string {
  return standIn ? `${role}'s ${standIn === "escalate" ? "stronger model" : "fallback"}` : role;
}

export function addSpend(usage: Usage, role: string, model: string, spend: Spend, standIn?: StandIn): void {
  const ofRole = (usage.by_role[role] ??= { ...NOTHING, models: [] });
  const shares: Share[] = standIn ? [ofRole, (ofRole[standIn] ??= { ...NOTHING, models: [] })] : [ofRole];
  for (const { models } of shares) if (!models.includes(model)) models.push(model);
  for (const sum of [usage, ...shares]) for (const amount of AMOUNTS) sum[amount] += spend[amount];
}

/** The spend by caller: each role's own model, and then those that stood in for it. They add up to the total. */
export function sharesOf({ by_role }: Usage): [string, Share][] {
  return Object.entries(by_role).flatMap(([role, whole]) => {
    const others = STAND_INS.flatMap((key): [string, Share][] =>
      whole[key] ? [[callerName(role, key), whole[key]]] : [],
    );
    const models = whole.models.filter((model) => !others.some(([, share]) => share.models.includes(model)));
    // A stand-in may be the role's own model with other settings.
    const own: Share = { ...whole, models: models.length > 0 ? models : whole.models };
    for (const [, share] of others)
      for (const amount of AMOUNTS) own[amount] = Math.max(0, own[amount] - share[amount]);
    return own.calls > 0 || others.length === 0 ? [[role, own], ...others] : others;
  });
}
