/**
 * Compares request bodies byte by byte, as the scripted model received them, in a run of the reusable workflow with the
 * default config. Each review round is a job of its own. The run is the repository's second, so that there are past
 * decisions to recall. The executor's round has 40 turns, which read a file, run a command or write a file in turn.
 */
import { listingOf } from "../../../actions/lib/model/catalogue.js";
import { hostedProject } from "../../support/hosted.js";
import { localProject } from "../../support/local.js";
import { repeatedShare, sharedUpToLens } from "../../support/prefix.js";
import { call, MENDED, plan, report, shell, write } from "../../support/script.js";
import { STRICT_KEY, strictProvider } from "../../support/strict-provider.js";

const TURNS = 40;
const LINES = 40;

const source = (number) => Array.from({ length: LINES }, (_, line) => `echo "part ${number}, line ${line}"\n`).join("");
const STEPS = [
  (turn) => call("read_file", { path: `parts/${turn}.sh` }),
  (turn) => shell(`bash parts/${turn}.sh`),
  (turn) => write(`parts/${turn}.sh`, `# Part ${turn}.\n${source(turn)}`),
];
const steps = Array.from({ length: TURNS - 2 }, (_, turn) => STEPS[turn % STEPS.length](turn));
const files = Object.fromEntries(steps.map((_, turn) => [`parts/${turn}.sh`, source(turn)]));
const decisions = [{ text: "The greeting stays in greet.sh, since callers name that file.", files: ["greet.sh"] }];

/** The same round over Messages, against a stand-in that bills a cache as Anthropic documents it. */
async function shareOfUncachedPrice() {
  const provider = await strictProvider("claude", { executor: [[...steps, write("greet.sh", MENDED), report()]] });
  const project = await localProject({
    files,
    env: { STRICT_KEY },
    config: { agents: { executor: provider.settings } },
  });
  const { run, output } = await project.run();
  const { calls, prompt_tokens, completion_tokens, cost_usd } = run.usage.by_role.executor;
  if (calls !== TURNS) throw new Error(`The run left its script.\n${output}`);
  const { price } = listingOf(provider.settings);
  return (cost_usd * 1e6) / (prompt_tokens * price.input + completion_tokens * price.output);
}

export default async function measure() {
  const script = {
    planner: () => [plan(undefined, { decisions })],
    executor: [undefined, [...steps, write("greet.sh", MENDED), report()]],
  };
  const project = await hostedProject({ files, script });
  await project.label();
  const earlier = project.model.requests.length;
  const run = await project.label(project.openIssue());
  const requestsOf = (role) => project.model.requests.slice(earlier).filter((request) => request.role === role);
  const [round, reviews] = [requestsOf("executor"), requestsOf("reviewer")];
  if (round.length !== TURNS || reviews.length !== 3) throw new Error(`The run left its script.\n${run.log}`);

  const [repeated, shared] = [repeatedShare(round), sharedUpToLens(reviews)];
  const cost = await shareOfUncachedPrice();
  return [
    {
      name: "cost of that round on Claude, against its uncached price",
      value: 100 * cost,
      unit: "%",
      target: "at most 25",
      holds: cost <= 0.25,
    },
    {
      name: `request bytes that repeat the previous prefix, over ${TURNS} turns`,
      value: 100 * repeated,
      unit: "%",
      target: "at least 90",
      holds: repeated >= 0.9,
      note: `the requests grow from ${Buffer.byteLength(round[0].wire)} to ${Buffer.byteLength(round.at(-1).wire)} bytes`,
    },
    {
      name: "bytes before the lens that three review rounds share",
      value: 100 * shared,
      unit: "%",
      target: "100",
      holds: shared === 1,
    },
  ];
}
