/** The shell could not run the program, or could not find it. */
export function isUnrunnable(exitCode: number | null): boolean {
  return exitCode === 126 || exitCode === 127;
}
