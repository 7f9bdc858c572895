/** A part runs as a test, since test/support cleans up when a test ends. */
import { inject, test } from "vitest";

const part = inject("part");

test(part, async ({ task }) => {
  const { default: measure } = await import(`./parts/${part}.ts`);
  task.meta.figures = await measure({ packageRoot: inject("packageRoot") });
});
