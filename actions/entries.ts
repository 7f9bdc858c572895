/** Every entry point is in one bundle, so that they share code, and each loads only its own part of it. */
export const ENTRIES = {
  plan: () => import("./plan/main.js"),
  execute: () => import("./execute/main.js"),
  review: () => import("./review/main.js"),
  reconcile: () => import("./reconcile/main.js"),
  sweep: () => import("./sweep/main.js"),
  learn: () => import("./learn/main.js"),
  doctor: () => import("./doctor/main.js"),
  pipeline: () => import("./pipeline/main.js"),
  cli: () => import("./cli/main.js"),
};

export async function start(name: keyof typeof ENTRIES, packageRoot: string): Promise<void> {
  const { main } = await ENTRIES[name]();
  await main(packageRoot);
}
