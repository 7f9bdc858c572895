import { init, remainingSteps, type Initialised } from "../lib/admin/init/init.js";
import { parseSource, PLACEHOLDER } from "../lib/admin/init/source.js";
import type { SetupStep } from "../lib/admin/init/step.js";
import type { Written } from "../lib/admin/init/write.js";
import { EXIT, type Terminal } from "../lib/runtime/terminal/terminal.js";
import { printJson, printText } from "./print.js";

interface InitOptions {
  from?: string;
  oneJob?: boolean;
  upgrade?: boolean;
  tracker?: string[];
  json?: boolean;
}

function initText({ workflow, sweeps, config, commands }: Initialised, steps: SetupStep[]): string {
  const file = ({ path, written }: Written) => (written ? `Wrote ${path}` : `${path} exists, and is left as it is.`);
  const inferred = [`  setup: ${commands.setup ?? "none found"}`, `  ci:    ${commands.ci ?? "none found"}`];
  return [
    ...[workflow, ...sweeps, config].map(file),
    ...(config.written ? inferred : []),
    "",
    "What remains:",
    ...steps.flatMap((step, index) => [`${index + 1}. ${step.text}`, ...step.commands.map((line) => `     ${line}`)]),
  ].join("\n");
}

export async function initialise(terminal: Terminal, options: InitOptions): Promise<number> {
  const source = options.from === undefined ? PLACEHOLDER : parseSource(options.from);
  const { packageRoot, checkout } = terminal;
  const { oneJob = false, upgrade, tracker: trackers } = options;
  const done = await init({ packageRoot, checkout, source, oneJob, upgrade, trackers });
  const steps = remainingSteps(done);
  if (options.json) printJson({ ...done, advice: undefined, start: undefined, steps }, terminal.secrets);
  else printText(initText(done, steps), terminal.secrets);
  return EXIT.succeeded;
}
