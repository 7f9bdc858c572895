export function median(values) {
  if (values.length === 0) throw new Error("There is no median of no values.");
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** How long `work` takes, in milliseconds. */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * The median of each of `samplers`, under the same names. A sampler returns one measurement. They take turns, so that
 * a busy moment weighs on all alike, and a first turn that warms the caches is not counted.
 */
export async function medians(samplers, turns = 9) {
  const samples = Object.entries(samplers).map(([name, sample]) => ({ name, sample, values: [] }));
  for (let turn = 0; turn <= turns; turn++) {
    for (const { sample, values } of samples) values.push(await sample());
  }
  return Object.fromEntries(samples.map(({ name, values }) => [name, median(values.slice(1))]));
}
