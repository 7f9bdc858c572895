import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../base/failure.js";
import { STATE_BRANCH } from "../run/names.js";

const EXEMPTIONS = `Exclude \`${STATE_BRANCH}\` and \`harness/**/*\` from it, in Settings > Rules > Rulesets > Target branches.`;

const REFUSALS: [RegExp, string][] = [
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

const TRANSIENT =
  /(error:|HTTP) (408|429|5\d\d)\b|internal server error|service unavailable|rate limit|too many requests/i;
const DENIED =
  /(error:|HTTP) 40[134]\b|Authentication failed|could not read Username|Permission (to .* )?denied|not granted|repository ('.*' )?not found/i;

class AccessRefusal extends Failure {
  constructor(output: string) {
    super("setting", `The repository refused the token. Give it \`contents: write\`.\n\n${output.trim()}`);
  }
}

/** It also comes for work that changes no workflow, when its base has workflow files that no branch has any more. */
export class WorkflowRefusal extends Failure {
  constructor(output: string) {
    super(
      "setting",
      "The change touches `.github/workflows`, which the job's token may not push: no `permissions` setting grants that. " +
        `Apply the patch yourself, or run \`harness run\` with a token that has the \`workflow\` scope.\n\n${output.trim()}`,
    );
  }
}

export class SecretRefusal extends Failure {
  /** Where GitHub found the strings. It names only the first few, and never quotes one. */
  readonly places: { commit: string; path: string; line: number | null }[];

  constructor(output: string) {
    super(
      "setting",
      "GitHub's push protection refused a string that looks like a secret. If it is real, revoke it. If it is not, " +
        `allow it at the link below. Then start the run again.\n\n${output.trim()}`,
    );
    this.places = [...output.matchAll(/(?:commit: (\w+)\s+(?:remote:)?\s+)?path: (.+?)(?::(\d+))? *$/gm)].map(
      ([, commit = "", path = "", line]) => ({ commit, path, line: line === undefined ? null : Number(line) }),
    );
  }
}

/** Reads git's output, and returns a Failure with advice if a setting of the repository or token caused it to fail. */
export function refusalIn(output: string): Failure | null {
  // Push protection has the same code as a ruleset, so it is told by its words.
  if (/cannot contain secrets|push protection|GH009:/i.test(output)) return new SecretRefusal(output);
  if (output.includes("create or update workflow")) return new WorkflowRefusal(output);
  // A server in trouble can also answer 403 or report a declined hook, so look for signs of that first.
  if (TRANSIENT.test(output)) return null;
  const advice = REFUSALS.find(([pattern]) => pattern.test(output))?.[1];
  if (advice !== undefined) return new Failure("setting", `${advice}\n\n${output.trim()}`);
  return DENIED.test(output) ? new AccessRefusal(output) : null;
}

const ACCESS_RETRY_DELAYS_MS = [500, 2000];

/**
 * Waits before another try, or throws the refusal. Only denied access is retried, because a server can deny a good
 * token for a moment, as when the token is new.
 */
export async function waitOrThrow(refusal: Failure, earlierRefusals: number): Promise<void> {
  const delay = refusal instanceof AccessRefusal ? ACCESS_RETRY_DELAYS_MS[earlierRefusals] : undefined;
  if (delay === undefined) throw refusal;
  await sleep(delay);
}
