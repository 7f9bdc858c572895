import { Failure } from "../run/failure.js";
import { STATE_BRANCH } from "../run/names.js";

const EXEMPTIONS = `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` from it, in Settings > Rules > Rulesets > Target branches.`;

const REFUSALS: [RegExp, string][] = [
  [
    /create or update workflow/,
    "The change touches `.github/workflows`, which the job's token may not push: no `permissions` setting grants that. " +
      "Apply the change yourself, or run `harness run` with a token that has the `workflow` scope.",
  ],
  [/verified signatures/i, `A rule demands signed commits, and Harness's pushes are unsigned. ${EXEMPTIONS}`],
  [
    /GH0(06|13)|rule violations|protected branch/i,
    `A ruleset or branch protection rejects Harness's branches. ${EXEMPTIONS}`,
  ],
  [
    /hook declined/,
    `A hook on the server rejects Harness's branches. Allow \`${STATE_BRANCH}\` and \`harness/**\` there.`,
  ],
  [
    /error: 40[134]|Authentication failed|could not read Username|Permission (to .* )?denied|not granted|not found/i,
    "The repository refused the token. Give it `contents: write`.",
  ],
  [
    /exists; cannot create|directory file conflict|refname conflict/,
    "A branch named `harness` is in the way of `harness/...`. Rename it.",
  ],
];

/** The Failure for an answer that no retry can change, or null. */
export function refusalIn(output: string): Failure | null {
  const advice = REFUSALS.find(([pattern]) => pattern.test(output))?.[1];
  return advice === undefined ? null : new Failure("setting", `${advice}\n\n${output.trim()}`);
}
