import { Failure, messageOf } from "../base/failure.js";

/** What a call was for, in the words of its failure. */
export interface Purpose {
  /** Completes "Harness could not …". */
  to: string;
  permission: string;
  /** What else to check when the token is not at fault. */
  hint?: string;
}

/** The HTTP status of an Octokit error. A request that got no reply has 500. */
export function statusOf(error: unknown): number | null {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : null;
}

export function isTransient(error: unknown): boolean {
  const status = statusOf(error);
  return status !== null && (status >= 500 || status === 408);
}

/** Null when the thing is missing or deleted. */
export async function unlessGone<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return null;
    throw error;
  }
}

function asFailure(error: unknown, { to, permission, hint }: Purpose): unknown {
  if (error instanceof Failure) return error;
  const status = statusOf(error);
  // A proxy's error is a whole HTML page.
  const reason = messageOf(error).replace(/\s+/g, " ").slice(0, 300);
  const failure = (code: "network" | "setting", remedy: string) =>
    new Failure(code, `Harness could not ${to} (${reason}). ${remedy}.`, { cause: error });

  if (isTransient(error)) return failure("network", "GitHub is failing or out of reach; try again later");
  if (status === 429 || /rate limit/i.test(reason)) return failure("network", "Try again when the rate limit resets");
  if (status === null) return error;
  if (status === 401) return failure("setting", `The token is wrong or expired; use one with \`${permission}\``);
  const check = hint ?? "Check the repository's name and settings";
  if (status === 403 || status === 404) return failure("setting", `The token needs \`${permission}\`. ${check}`);
  return failure("setting", check);
}

/** Turns GitHub's refusals and outages into failures that name the remedy. */
export async function explained<T>(purpose: Purpose, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw asFailure(error, purpose);
  }
}
