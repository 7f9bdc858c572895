import { drive } from "../lib/stages/drive.js";
import { wasSignalled } from "../lib/stages/host/host.js";
import { close } from "../lib/stages/lifecycle/close.js";
import { begin } from "../lib/stages/lifecycle/trigger.js";
import { runAction } from "../runner/action.js";
import { asksForDoctor, readTrigger } from "../runner/event.js";
import { reportWork, setRunOutputs } from "../runner/outputs.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, async (host) => {
    if (asksForDoctor()) {
      setRunOutputs(host, null);
      return (await import("../runner/doctor.js")).doctorStep(host);
    }
    const begun = await begin(host, readTrigger());
    if (!begun?.claim) return setRunOutputs(host, begun?.run ?? null);

    const driven = await drive(host, begun, begun.request, begun.settings);
    // With no later job to ask why it was signalled, the job takes it for what it nearly always is.
    const run = await close(host, driven, wasSignalled(host) ? "cancelled" : "success");
    setRunOutputs(host, run);
    await reportWork(host, run);
  });
}
