import type { Run } from "./schema.js";

export function addNotice(run: Run, notice: string): void {
  if (!run.notices.includes(notice)) run.notices.push(notice);
}

/** For a fact that can stop being true. */
export function setNotice(run: Run, notice: string, holds: boolean): void {
  if (holds) addNotice(run, notice);
  else run.notices = run.notices.filter((other) => other !== notice);
}
