import { Failure } from "../run/failure.js";
import { STATE_BRANCH } from "../run/names.js";

const EXEMPTIONS = `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` from it, in Settings > Rules > Rulesets > Target branches.`;

const REFUSALS: [RegExp, string][] = [
  [
    /create or update workflow/,
    "The change touches `.github/workflows`, which the job's token may not push: no `permissions` setting grants that. " +
      "Apply the patch yourself, or run `harness run` with a token that has the `workflow` scope.",
  ],
  [/verified signatures/i, `A rule demands signed commits, and Harness's pushes are unsigned. ${EXEMPTIONS}`],
  [
    /GH0(06|13):|rule violations|protected branch/i,
    `A ruleset or branch protection rejects Harness's branches. ${EXEMPTIONS}`,
  ],
  [
    /hook declined/,
    `A hook on the server rejects Harness's branches. Allow \`${STATE_BRANCH}\` and \`harness/**\` there.`,
  ],
  [
    /exists; cannot create|directory file conflict|refname conflict/,
    "A branch named `harness` is in the way of `harness/...`. Rename it.",
  ],
];

const PASSING =
  /(error:|HTTP) (408|429|5\d\d)\b|internal server error|service unavailable|rate limit|too many requests/i;
const DENIED =
  /(error:|HTTP) 40[134]\b|Authentication failed|could not read Username|Permission (to .* )?denied|not granted|repository ('.*' )?not found/i;

export class AccessRefusal extends Failure {
  constructor(output: string) {
    super("setting", `The repository refused the token. Give it \`contents: write\`.\n\n${output.trim()}`);
  }
}

/** The Failure for an answer that names a setting as its cause, or null. */
export function refusalIn(output: string): Failure | null {
  // A server in trouble also answers 403, or has its hook decline.
  if (PASSING.test(output)) return null;
  const advice = REFUSALS.find(([pattern]) => pattern.test(output))?.[1];
  if (advice !== undefined) return new Failure("setting", `${advice}\n\n${output.trim()}`);
  return DENIED.test(output) ? new AccessRefusal(output) : null;
}
