import { createHash } from "node:crypto";
import { value } from "./expressions.js";

/** The `matrix` context of each leg; a job with no matrix has one empty leg. A seed shuffles them. */
export function legsOf(strategy, contexts, seed) {
  let legs = [{}];
  for (const [key, written] of Object.entries(strategy?.matrix ?? {})) {
    const values = value(written, contexts);
    if (!(values?.length > 0)) throw new Error(`Matrix vector "${key}" does not contain any values.`);
    legs = legs.flatMap((leg) => values.map((one) => ({ ...leg, [key]: one })));
  }
  if (seed === undefined) return legs;
  const rank = (leg) =>
    createHash("sha256")
      .update(JSON.stringify([seed, leg]))
      .digest()
      .readUInt32BE();
  return legs.sort((a, b) => rank(a) - rank(b));
}

export function worstOf(results) {
  return ["failure", "cancelled", "success"].find((result) => results.includes(result)) ?? "skipped";
}
