/**
 * `harness run` on a plan of four independent tasks, sandbox on, with the default config and with
 * `tasks.max_parallel: 1`. Every reply of the model takes two seconds, and a task takes three. The tasks' time runs from
 * the planner's reply to the first reviewer's request, so it holds the worktrees, acceptance, merges, checkpoints and CI.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { localProject } from "../../support/local.js";
import { analysis, opening, pass, plan, report, shell, task, write } from "../../support/script.js";

const REPLY_MS = 2000;
const NAMES = ["north", "east", "south", "west"];

const tasks = NAMES.map((name) =>
  task(name, {
    acceptance_criteria: [{ description: `It prints ${name}`, command: `bash ${name}.sh | grep ${name}` }],
  }),
);

function work(request) {
  const name = NAMES.find((each) => opening(request).includes(`bash ${each}.sh`));
  return [write(`${name}.sh`, `echo ${name}\n`), shell(`bash ${name}.sh`), report()];
}

async function secondsWith(config) {
  let plannedAt, reviewedAt;
  const script = {
    analyst: () => sleep(REPLY_MS, [analysis()]),
    planner: () => sleep(REPLY_MS, [plan(tasks)]).finally(() => (plannedAt = performance.now())),
    executor: (request) => sleep(REPLY_MS, work(request)),
    reviewer() {
      reviewedAt ??= performance.now();
      return sleep(REPLY_MS, [pass()]);
    },
  };
  const project = await localProject({ script, config });
  const startedAt = performance.now();
  const { code, output } = await project.run();
  if (code !== 0 || project.model.conversations("executor").length !== NAMES.length)
    throw new Error(`The run left its script.\n${output}`);
  return { tasks: (reviewedAt - plannedAt) / 1000, run: (performance.now() - startedAt) / 1000 };
}

export default async function measure() {
  const serial = await secondsWith({ tasks: { max_parallel: 1 } });
  const parallel = await secondsWith({});
  const ratio = parallel.tasks / serial.tasks;
  return [
    { name: "four tasks, one at a time", value: serial.tasks, unit: "s" },
    { name: "four tasks, side by side", value: parallel.tasks, unit: "s" },
    { name: "side by side, of the serial time", value: ratio, unit: "×", target: "at most 0.4", holds: ratio <= 0.4 },
    {
      name: "the whole run, of its serial time",
      value: parallel.run / serial.run,
      unit: "×",
      note: "with the analysis, the plan and three reviews, which come one after another",
    },
  ];
}
