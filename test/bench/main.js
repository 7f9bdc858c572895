/**
 * A part is a file in parts/ whose default export is `async ({ packageRoot }) => Figure[]`, where a Figure is
 * `{ name, value, unit, target?, holds?, note? }`. Parts run one after another, so that none disturbs another's timing.
 */
import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, Command } from "commander";
import { createVitest } from "vitest/node";
import { describeMachine } from "./machine.js";
import { table } from "./table.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PART_LIMIT_MS = 90 * 60_000;
const PARTS = readdirSync(new URL("parts", import.meta.url))
  .filter((file) => file.endsWith(".ts"))
  .map((file) => basename(file, ".ts"));

/** `{ part, figures, errors }`. What a part prints goes to stderr, which leaves stdout to the figures. */
async function measure(part, packageRoot) {
  const vitest = await createVitest("test", {
    config: false,
    root: ROOT,
    watch: false,
    include: ["test/bench/part.run.ts"],
    provide: { packageRoot, part },
    testTimeout: PART_LIMIT_MS,
    hookTimeout: PART_LIMIT_MS,
    unstubEnvs: true,
    reporters: [{ onUserConsoleLog: ({ content }) => process.stderr.write(content) }],
  });
  try {
    const { testModules, unhandledErrors } = await vitest.start();
    const tests = testModules.flatMap((module) => [...module.children.allTests()]);
    const errors = [
      ...testModules.flatMap((module) => module.errors()),
      ...tests.flatMap((test) => test.result().errors ?? []),
      ...unhandledErrors,
    ];
    const figures = tests.flatMap((test) => test.meta().figures ?? []);
    return { part, figures, errors: errors.map((error) => error.stack ?? error.message) };
  } finally {
    await vitest.close();
  }
}

const program = new Command("npm run bench --")
  .description("Measures the bundle in dist/. Exits with 1 when a target does not hold or a part fails.")
  .addArgument(new Argument("[part...]", "the parts to run, by default all").choices(PARTS))
  .option("--json", "print the figures as JSON (with `npm run --silent`)")
  .addHelpText("after", "\nBENCH_PACKAGE names another checkout whose dist/ is to be measured.")
  .parse();
const { json } = program.opts();
const packageRoot = resolve(process.env.BENCH_PACKAGE || ROOT);
if (!existsSync(join(packageRoot, "dist/lib/index.js")))
  program.error(`${packageRoot} has no bundle to measure. Run \`npm run bundle\` there.`);

const machine = describeMachine(packageRoot);
if (!json) for (const [name, value] of Object.entries(machine)) console.log(`${name.padEnd(10)} ${value}`);

const parts = [];
for (const part of program.args.length > 0 ? program.args : PARTS) {
  if (!json) console.log(`\n${part}`);
  const result = await measure(part, packageRoot);
  parts.push(result);
  if (!json && result.figures.length > 0) console.log(table(result.figures));
  for (const error of result.errors) console.error(`The part ${part} failed. ${error}`);
}

const targets = parts.flatMap(({ figures }) => figures).filter(({ holds }) => holds !== undefined);
const held = targets.filter(({ holds }) => holds).length;
const failed = parts.filter(({ errors }) => errors.length > 0).map(({ part }) => part);
const holds = held === targets.length && failed.length === 0;
if (json) console.log(JSON.stringify({ machine, parts, holds }, null, 2));
else {
  console.log(`\n${held} of ${targets.length} targets hold.`);
  if (failed.length > 0) console.log(`These parts failed: ${failed.join(", ")}.`);
}
process.exitCode = holds ? 0 : 1;
