import { admitEvent } from "../lib/pipeline/admit.js";
import { close } from "../lib/pipeline/close.js";
import { asksForDoctor, readEvent } from "../lib/pipeline/event.js";
import { runInProcess } from "../lib/pipeline/stages.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";
import { wasSignalled } from "../lib/runtime/errors.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    if (asksForDoctor()) {
      setRunOutputs(host, null);
      return (await import("../lib/admin/doctor/action.js")).doctorStep(host);
    }
    const admitted = await admitEvent(host, readEvent());
    if (!admitted?.claim) return setRunOutputs(host, admitted?.run ?? null);

    const driven = await runInProcess(host, admitted, admitted.request, admitted.settings);
    // There is no later job to find out why this one was signalled, and it is nearly always a cancel.
    const run = await close(host, driven, wasSignalled(host) ? "cancelled" : "success");
    setRunOutputs(host, run);
    await reportWork(host, run);
  });
}
