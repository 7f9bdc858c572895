import { doctorStep } from "../lib/admin/doctor/action.js";
import { runAction } from "../lib/runtime/actions/action.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, doctorStep);
}
