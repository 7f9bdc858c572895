import { githubRunId } from "../run/names.js";
import type { Run } from "../run/schema.js";
import { reportWork, setRunOutputs } from "../runtime/actions/outputs.js";
import type { Host } from "../runtime/host.js";
import { issueNumber } from "./event.js";
import { runStageIfDue, type Stage } from "./stages.js";

export async function readRun(host: Pick<Host, "store">): Promise<Run | null> {
  const number = issueNumber();
  if (number === null) return null;
  const view = await host.store.read();
  const ofPull = (await view.queue()).pulls.find((pull) => pull.number === number);
  return view.run(ofPull?.issue_id ?? githubRunId(number));
}

/** Does the stage if it is due. The run is returned as it then stands. */
export async function stageStep(host: Host, stage: Stage): Promise<Run | null> {
  const seen = await readRun(host);
  const worked = seen && (await runStageIfDue(host, seen, stage));
  if (worked) await reportWork(host, worked);
  else host.log.info(`There is nothing to ${stage}.`);
  setRunOutputs(host, worked ?? seen);
  return worked ?? seen;
}
