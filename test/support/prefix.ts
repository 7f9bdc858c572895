/** What a provider's prompt cache can reuse, from the bytes that the scripted model received. */
const LENS_HEADING = "## Your lens";

/** How many bytes two request bodies have in common before they first differ. */
export function sharedBytes(first, second) {
  const [a, b] = [Buffer.from(first.wire), Buffer.from(second.wire)];
  const differs = a.findIndex((byte, at) => byte !== b[at]);
  return differs === -1 ? a.length : differs;
}

/** The share of a conversation's bytes that repeat the previous request's prefix. The first request repeats nothing. */
export function repeatedShare(requests) {
  const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
  const repeated = sum(requests.slice(1).map((request, at) => sharedBytes(requests[at], request)));
  return repeated / sum(requests.map(({ wire }) => Buffer.byteLength(wire)));
}

/** Of the bytes before the lens, the least share that a later review round has in common with the first. */
export function sharedUpToLens([first, ...later]) {
  if (later.length === 0) throw new Error("It takes two review rounds to share a prefix.");
  const shares = later.map((request) => {
    const lensAt = Buffer.from(request.wire).lastIndexOf(LENS_HEADING);
    if (lensAt === -1) throw new Error(`A review round's request lacks "${LENS_HEADING}".`);
    return Math.min(1, sharedBytes(first, request) / lensAt);
  });
  return Math.min(...shares);
}
