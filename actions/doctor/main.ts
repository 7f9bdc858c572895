import { runAction } from "../runner/action.js";
import { doctorStep } from "../runner/doctor.js";

export function main(packageRoot: string): Promise<void> {
  return runAction(packageRoot, doctorStep);
}
