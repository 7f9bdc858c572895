export function rank(scores: number[]): number[] {
  return [...scores].sort((a, b) => b - a);
}
