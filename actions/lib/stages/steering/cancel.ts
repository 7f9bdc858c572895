import { noteCommand, rulingOn, VERBS, type Command } from "../../run/commands.js";
import type { Run } from "../../run/schema.js";
import type { Host } from "../host/host.js";
import { revoke } from "../lifecycle/withdraw.js";

/** Unlike a pause, a cancel does not wait for the job: it revokes the lease and stops the workflow run. Null if refused. */
export function cancelOnCommand(host: Host, id: string, command: Command): Promise<Run | null> {
  return revoke(host, id, "cancel", (run) => {
    if (rulingOn(run, command) !== "apply") return false;
    noteCommand(run, command, true);
    VERBS.get(command.verb)?.apply(run, command, { replies: [], isUnattended: true, now: new Date() });
    return true;
  });
}
