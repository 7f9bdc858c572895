import { Failure } from "../../base/failure.js";

/** The tracker said no, and would say so again. An outage is no refusal, since the next try may get the answer. */
export const isRefusal = (error: unknown): error is Failure => error instanceof Failure && error.code !== "network";

/** Returns the refusal, and throws any other error. */
export function refused(error: unknown): Failure {
  if (isRefusal(error)) return error;
  throw error;
}

/** For a call that Harness can do without. */
export function unlessRefused(error: unknown, onRefusal?: (refusal: Failure) => void): null {
  const refusal = refused(error);
  onRefusal?.(refusal);
  return null;
}
