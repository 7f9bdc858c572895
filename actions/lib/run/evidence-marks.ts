const [START, END] = ["<!-- harness:evidence -->", "<!-- /harness:evidence -->"];

/** Sets Harness's part of a body apart from the template's, which people go on to edit. */
export function markedEvidence(evidence: string): string {
  return `${START}\n\n${evidence.trimEnd()}\n\n${END}`;
}

function split(body: string): [before: string, evidence: string, after: string] | null {
  const [start, end] = [body.search(new RegExp(`^${START}`, "m")), body.lastIndexOf(`\n${END}`)];
  if (start < 0 || end < start) return null;
  const stop = end + 1 + END.length;
  return [body.slice(0, start), body.slice(start, stop), body.slice(stop)];
}

/** The body as people have left it, with the evidence of `fresh`. Without marks in both, it is `fresh` itself. */
export function withEvidenceOf(current: string, fresh: string): string {
  const [kept, made] = [split(current), split(fresh)];
  return kept && made ? kept[0] + made[1] + kept[2] : fresh;
}
