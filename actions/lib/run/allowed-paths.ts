import { pathMatcher } from "../git/path-patterns.js";
import { GUIDANCE_DIR, isGuidance, REPORT_FILE } from "./names.js";
import type { Analysis } from "./protocol.js";

/** `other_type`: only another type of issue may change the path, whatever the config says. */
export type PathRuling = "allowed" | "protected" | "other_type";

export const OTHER_TYPE: Record<"RESEARCH" | "change", string> = {
  RESEARCH: `A RESEARCH run changes nothing but ${REPORT_FILE}.`,
  change: `Only a SKILL-OPT issue may change the prompts, profiles and lessons in ${GUIDANCE_DIR}/.`,
};

/** What a run of this type may do to each path. */
export function pathRules(type: Analysis["type"], protectedPaths: string[]): (path: string) => PathRuling {
  if (type === "RESEARCH") return (path) => (path === REPORT_FILE ? "allowed" : "other_type");
  const isProtected = pathMatcher(protectedPaths);
  // A pattern for all of .github/ gives way to SKILL-OPT. A narrower one was meant, and holds.
  const isSingledOut = pathMatcher(protectedPaths.filter((pattern) => !pathMatcher([pattern])(".github/any")));
  return (path) => {
    if (!isGuidance(path)) return isProtected(path) ? "protected" : "allowed";
    if (type !== "SKILL-OPT") return "other_type";
    return isSingledOut(path) ? "protected" : "allowed";
  };
}
