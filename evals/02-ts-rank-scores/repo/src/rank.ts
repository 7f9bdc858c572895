export function rank(scores: number[]): number[] {
  return [...scores].sort().reverse();
}
