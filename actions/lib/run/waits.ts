/** Something slow that this process is waiting for. */
export interface Wait {
  what: string;
  since: number;
}

/** One for the process, so that git, the sandbox and the models need no log of their own. */
const open = new Set<Wait>();
let latestStep = "a command";

/** Lets the log say what is running if `work` takes long. With no `what`, the log's latest step names it. */
export async function waitFor<Result>(what: string | undefined, work: Promise<Result>): Promise<Result> {
  const wait = { what: what ?? latestStep, since: Date.now() };
  open.add(wait);
  try {
    return await work;
  } finally {
    open.delete(wait);
  }
}

export function noteStep(text: string): void {
  latestStep = text;
}

/** The oldest first. */
export function openWaits(): Wait[] {
  return [...open];
}
