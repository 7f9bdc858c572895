import { admitEvent } from "../lib/pipeline/admit.js";
import { close } from "../lib/pipeline/close.js";
import { asksForDoctor, readEvent } from "../lib/pipeline/event.js";
import { runInProcess } from "../lib/pipeline/stages.js";
import { runAction } from "../lib/runtime/actions/action.js";
import { reportWork, setRunOutputs } from "../lib/runtime/actions/outputs.js";
import { wasSignalled } from "../lib/runtime/errors.js";
import { whyStopped } from "../lib/runtime/liveness.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    if (asksForDoctor()) {
      setRunOutputs(host, null);
      return (await import("../lib/admin/doctor/action.js")).doctorStep(host);
    }
    const admitted = await admitEvent(host, readEvent());
    if (!admitted?.claim) return setRunOutputs(host, admitted?.run ?? null);

    const driven = await runInProcess(host, admitted, admitted.request, admitted.settings);
    // A time limit and a runner's shutdown send the same signal as a cancel. Closing leaves those to the sweeper.
    const isCancelled = wasSignalled(host) && (await whyStopped(host, host.worker.owner)) === "cancelled";
    const run = await close(host, driven, isCancelled ? "cancelled" : "success");
    setRunOutputs(host, run);
    await reportWork(host, run);
  });
}
