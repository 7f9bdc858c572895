import { posix } from "node:path";
import { shellWord } from "../../base/text.js";
import { CONFIG_PATH } from "../../config/parse.js";
import { PROVIDERS } from "../../model/providers.js";
import type { Initialised } from "./init.js";
import { PLACEHOLDER, type Source } from "./source.js";

export interface Step {
  text: string;
  commands: string[];
}

const step = (text: string, ...commands: string[]): Step => ({ text, commands });

/** What `harness init` cannot do for the user. */
export function remainingSteps({ workflow, config }: Initialised, source: Source): Step[] {
  const written = [workflow, config].filter((file) => file.written).map(({ path }) => path);
  const keys = Object.values(PROVIDERS).map(({ keyEnv }) => keyEnv);
  const steps = [
    !workflow.calls_harness &&
      step(`${workflow.path} does not call Harness, or is not valid YAML. Rename it, and run \`harness init\` again.`),
    config.path !== CONFIG_PATH && step(`Rename ${config.path} to ${CONFIG_PATH}, which is what Harness reads.`),
    written.length > 0 &&
      source.repo === PLACEHOLDER.repo &&
      step(`Replace OWNER in ${written.join(" and ")} with the account that hosts Harness.`),
    written.length > 0 &&
      step(
        "Commit and push to the default branch:",
        `git add ${written.join(" ")}`,
        'git commit -m "Set up Harness" && git push',
      ),
    step(`Add one model key, any of ${keys.join(", ")}:`, `gh secret set ${PROVIDERS.glm.keyEnv}`),
    step('In Settings > Actions > General, switch on "Allow GitHub Actions to create and approve pull requests".'),
    step("Create the label:", "gh label create harness-ready"),
    step(
      "Check the set-up on the runner, or here with `harness doctor`:",
      `gh workflow run ${shellWord(posix.basename(workflow.path))} -f issue=doctor`,
    ),
    step("Label an issue:", "gh issue edit NUMBER --add-label harness-ready"),
  ];
  return steps.filter((one) => one !== false);
}
