/** What each kind of failure needs: another attempt, a person, or nothing more. */
export const REMEDY_BY_CODE = {
  crash: "retry",
  network: "retry",
  protocol: "retry",
  stalled: "retry",
  setup_failed: "retry",

  config: "person",
  model_refused: "person",
  /** An outage becomes this failure only after a day. Until then it just pauses the queue. */
  provider_down: "person",
  setting: "person",
  sandbox: "person",
  disk_full: "person",
  budget: "person",
  too_large: "person",
  ci_timeout: "person",
  base_red: "person",
  protected_path: "person",
  branch_taken: "person",
  state: "person",
  /** An agent says that a check is wrong, and the arbiter did not or could not change it. */
  disputed: "person",
  /** Issues block each other. */
  cycle: "person",
  question: "person",
  approval: "person",
  paused: "person",

  task_blocked: "end",
  no_change: "end",
  ci_failed: "end",
  review_failed: "end",
  base_moved: "end",
  refused: "end",
} as const;

export type FailureCode = keyof typeof REMEDY_BY_CODE;

/** An expected failure. Its message says what happened, to what, and what to do next; it prints no stack. */
export class Failure extends Error {
  /** Another attempt would end the same way, whatever the code's remedy. */
  readonly isFinal: boolean = false;

  constructor(
    readonly code: FailureCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const isOutage = (error: unknown): error is Failure => error instanceof Failure && error.code === "network";

/** The other side said no, and would say so again. An outage is no refusal, since the next try may get the answer. */
export const isRefusal = (error: unknown): error is Failure => error instanceof Failure && !isOutage(error);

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

/** For a `catch` that takes one kind of Failure as "there is none". */
export const nullOn =
  (code: FailureCode) =>
  (error: unknown): null => {
    if (error instanceof Failure && error.code === code) return null;
    throw error;
  };

/** The work cannot be pushed to any branch, so it is kept as a patch instead. */
export class Unpushable extends Failure {
  constructor(
    code: FailureCode,
    message: string,
    /** A commit or a tree. */
    readonly work: string,
  ) {
    super(code, message);
  }
}

/** The repository would not take the work branch, so state must not name its new commits. */
export class PushRefused extends Unpushable {
  constructor(
    readonly refusal: Failure,
    work: string,
  ) {
    super("setting", refusal.message, work);
  }
}
