import { runAction } from "../lib/runtime/actions/action.js";
import { doctorStep } from "../runner/doctor.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, doctorStep);
}
