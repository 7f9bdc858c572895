// Services that build every pushed branch. The job's token starts no workflow, but its pushes still reach them.
import { STATE_BRANCH, WORK_PREFIX } from "../../run/names.js";
import { warning, type ProbeResult } from "./diagnosis.js";

const BRANCHES = `\`${STATE_BRANCH}\` and \`${WORK_PREFIX}*\``;

/** Each setting is in the service's own pages: a file would be read from the pushed branch, and the state has none. */
const BUILDERS = [
  {
    name: "Vercel",
    file: /(^|\/)(vercel\.(json|ts|toml)|\.vercelignore|\.vercel\/project\.json)$/,
    setting:
      "In the project's settings, set Ignored Build Step to " +
      `\`case "$VERCEL_GIT_COMMIT_REF" in ${STATE_BRANCH}|${WORK_PREFIX}*) exit 0;; *) exit 1;; esac\`. ` +
      "An `ignoreCommand` in vercel.json overrides that, so add `vercel.json` to `protected_paths` too.",
  },
  {
    name: "Netlify",
    file: /(^|\/)netlify\.toml$/,
    setting: "Under Branches and deploy contexts, limit Branch deploys to the production branch, or to a list.",
  },
  {
    name: "Cloudflare",
    file: /(^|\/)wrangler\.(toml|jsonc?)$/,
    setting: `Under Branch control, exclude ${BRANCHES} (Pages), or switch off builds for non-production branches (Workers).`,
  },
  {
    name: "AWS Amplify",
    file: /(^|\/)amplify\.ya?ml$/,
    setting: `Switch off branch auto-detection, or give it patterns that leave out ${BRANCHES}.`,
  },
  {
    name: "CircleCI",
    file: /^\.circleci\/config\.ya?ml$/,
    setting: 'In Project Settings > Advanced, switch on "Only build pull requests".',
  },
  { name: "Travis CI", file: /^\.travis\.yml$/, setting: 'In its settings, switch off "Build pushed branches".' },
  { name: "AppVeyor", file: /^\.?appveyor\.yml$/, setting: `Under Branches to build, exclude ${BRANCHES}.` },
  {
    name: "Azure Pipelines",
    file: /^\.?azure-pipelines\.ya?ml$/,
    setting: `Under Triggers, override the YAML trigger, and exclude ${BRANCHES}.`,
  },
  {
    name: "Buildkite",
    file: /^\.buildkite\/pipeline\.ya?ml$/,
    setting: `Set Branch Limiting to \`!${STATE_BRANCH} !${WORK_PREFIX}*\`.`,
  },
];

const SAMPLES = /(^|\/)(node_modules|vendor|third_party|examples?|fixtures?|testdata|templates?)\//;

/** A warning for each such service that the repository has a file for. */
export function branchBuildersIn(paths: string[]): ProbeResult[] {
  return BUILDERS.flatMap(({ name, file, setting }) => {
    const path = paths.find((path) => file.test(path) && !SAMPLES.test(path));
    const risk = "If it builds every branch, it builds unreviewed work with its secrets, and every write of the state.";
    return path === undefined
      ? []
      : [warning(`${path} suggests that ${name} builds this repository. ${risk}`, setting)];
  });
}
