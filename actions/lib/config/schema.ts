import { z } from "zod";
import { mcpSection } from "./mcp.js";
import { trackerSection } from "./trackers.js";
import {
  AUTHOR_FORM,
  baseUrl,
  command,
  count,
  headers,
  milliseconds,
  positive,
  PROFILE_NAME,
  section,
  strings,
  STYLES,
  variableName,
} from "./value-types.js";

export const BACKENDS = ["glm", "deepseek", "claude", "openai", "gemini", "openrouter"] as const;
export const MEMORY_BACKENDS = ["state", "comments", "folder", "tapd", "iwiki"] as const;
const WIKI_PLACE = /^https?:\/\/[^/]+\/(p\/\d+|pages\/viewpage\.action\?(.*&)?pageId=\d+|space\/[^/?#]+)/;
const APIS = ["chat", "messages", "responses"] as const;

const dollars = z.number().min(0);

const modelKeys = {
  backend: z.enum(BACKENDS).optional().describe("The provider; `openai` is any compatible server."),
  model: z.string().min(1).optional().describe("The model's name at that provider."),
  base_url: baseUrl.optional().describe("The API's address, with its `/v1`."),
  api: z
    .enum(APIS)
    .optional()
    .describe("The protocol. It is the provider's own, or `chat` if `base_url` or `extra_body` is set."),
  reasoning_effort: z
    .enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"])
    .optional()
    .describe("How long the model thinks. Each model takes only some of these."),
  images: z.boolean().optional().describe("Whether the model can see images. The catalogue decides if unset."),
  api_key_env: variableName.optional().describe("The environment variable that holds the key."),
  max_tokens: positive.optional().describe("The longest reply."),
  context_tokens: positive.optional().describe("The model's context window."),
  price: z
    .strictObject({ input: dollars, cached: dollars.optional(), cache_write: dollars.optional(), output: dollars })
    .optional()
    .describe("USD per million `input`, `cached`, `cache_write` and `output` tokens."),
  extra_body: z.record(z.string(), z.json()).default({}).describe("Fields added to each request; `null` removes one."),
  extra_headers: headers.default({}).describe("Headers added to each request."),
  idle_timeout_ms: milliseconds.default(300_000).describe("How long a reply may stay silent."),
  timeout_ms: milliseconds.default(1_800_000).describe("How long a reply may take in all."),
};

const modelSchema = z.strictObject(modelKeys);

const roleKeys = {
  ...modelKeys,
  fallback: modelSchema.optional().describe("A model that takes over when this one stays down. It has the keys above."),
  small_model: z
    .boolean()
    .optional()
    .describe("Adds examples and step-by-step hints for a model of a few billion parameters."),
  max_calls: positive.default(150).describe("Model calls in one conversation."),
  allow: strings.default([]).describe("Commands to allow, beside the role's own."),
  deny: strings.default([]).describe("Commands to deny, beside the role's own."),
};

const experiments = z.boolean().describe("`false` keeps `run` to `git status|diff|log|show`, with no throwaway copy.");

const reviewerName = z
  .string()
  .trim()
  .regex(/^@?[\w.-]+(\/[\w.-]+|\[bot\])?$/, "must be a login, or a team written as organisation/team");

const address = z
  .string()
  .refine(
    (text) => !/\s/.test(text) && URL.canParse(text.includes("://") ? text : `https://${text}`),
    "must be a URL or its start, such as shop.example.com/cart",
  );

const projectSchema = z.strictObject({
  name: z.string().trim().min(1).describe("What the run and its agents call the project."),
  paths: strings.default([]).describe("Its files, as `.gitignore` patterns."),
  setup: command.optional().describe("Replaces `setup.command`. It runs at the repository's root."),
  ci: command.optional().describe("Replaces `ci.command`. It runs at the repository's root."),
  profile: z
    .string()
    .regex(PROFILE_NAME, "must be a profile's name, such as python, with no folder")
    .optional()
    .describe("A profile of the repository's, or a built-in one."),
  urls: z.array(address).default([]).describe("An issue with a URL under one of these belongs here."),
  wiki_pages: z.array(z.url()).default([]).describe("iWiki pages that its runs are given, such as its architecture."),
  keywords: strings.default([]).describe("Otherwise, the project with the most of these in the issue."),
  default: z.boolean().default(false).describe("Takes the issues that nothing else routes."),
});

const projectsSchema = z
  .array(projectSchema)
  .superRefine((projects, context) => {
    const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: "custom", path, message });
    for (const [index, project] of projects.entries()) {
      const earlier = projects.slice(0, index);
      if (earlier.some(({ name }) => name === project.name)) {
        refuse([index, "name"], "is the name of an earlier project. Rename one");
      }
      if (project.default && earlier.some((other) => other.default)) {
        refuse([index, "default"], "is set on an earlier project too. Keep one");
      }
    }
  })
  .default([])
  .describe("The projects of a monorepo. Each issue is routed to one.");

export const configSchema = z.strictObject({
  server: section({
    poll_interval_ms: milliseconds
      .default(30_000)
      .describe("How often `harness run --watch` looks for issues, and a job for a pause."),
    max_concurrent: positive.default(3).describe("Runs at work at one time."),
    priority_labels: section({
      critical: strings
        .default(["P0", "critical", "urgent", "highest", "blocker", "紧急"])
        .describe("Queued runs with one start first."),
      high: strings.default(["P1", "high", "高"]).describe("These come next, before runs with no priority label."),
      low: strings
        .default(["P3", "P4", "low", "lowest", "nice to have", "低", "无关紧要"])
        .describe("These start last."),
    }),
    stall_timeout_ms: milliseconds.default(1_800_000).describe("How long a run may make no progress."),
    retry_backoff_ms: milliseconds.default(10_000).describe("The delay before the first retry; it doubles."),
    max_backoff_ms: milliseconds.default(60_000).describe("The longest delay before a retry."),
    db_path: z.string().optional().describe("No effect: state lives on the `harness-state` branch."),
  }),
  agents: section({
    analyst: section({
      ...roleKeys,
      experiments: experiments.default(true),
      enabled: z.boolean().default(true).describe("`false` sends an issue straight to the planner."),
    }),
    planner: section({ ...roleKeys, experiments: experiments.default(true) }),
    executor: section({
      ...roleKeys,
      escalate: modelSchema
        .optional()
        .describe("A stronger model for work that is stuck. It has the keys of `fallback`."),
      max_retries: count.default(3).describe("Retries of a run after a failed attempt."),
      command_timeout_ms: milliseconds.default(600_000).describe("The time limit of one command or check."),
      command: command.min(1).optional().describe("A program to run in place of the built-in executor."),
      extra_args: z.array(z.string()).default([]).describe("Arguments for `command`, one word each."),
      round_timeout_ms: milliseconds.default(3_600_000).describe("The time limit of `command`, for a task with none."),
    }),
    reviewer: section({
      ...roleKeys,
      experiments: experiments.default(true),
      min_iterations: positive.default(3).describe("The first round whose PASS publishes."),
      max_iterations: positive.default(5).describe("The round whose FAIL ends the run."),
    }),
    arbiter: section({
      ...roleKeys,
      experiments: experiments.optional().describe("As for the reviewer, whose value it takes if unset."),
    }),
    learner: section(roleKeys),
  }),
  plan: section({
    approval: z
      .enum(["none", "required", "each_sprint"])
      .default("none")
      .describe("`required` waits for `/harness approve`. `each_sprint` also waits before each later sprint."),
    sprint_size: positive.default(8).describe("A plan with more tasks is grouped into sprints of at most this many."),
  }),
  memory: section({
    journal: z.enum(MEMORY_BACKENDS).default("state").describe("Where a run's journal, index and snapshot are kept."),
    folder: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe("The `folder` backend's folder, from the repository's root. Without it, `.git/harness/journal`."),
    wiki_parent: z
      .string()
      .regex(WIKI_PLACE, "must be the address of a page or a space in iWiki, such as https://iwiki.woa.com/p/123")
      .optional()
      .describe("The address of the page or space under which the `iwiki` backend makes its pages."),
    wiki_space_id: positive.optional().describe("The number of that space, if iWiki does not tell it."),
  }),
  projects: projectsSchema,
  mcp: mcpSection,
  learn: section({
    max_runs: positive
      .max(200)
      .default(40)
      .describe("How many new runs the learner reads at once. The rest wait for the next time."),
    min_runs: positive.default(2).describe("How many runs a lesson or a change to a profile must cite."),
    max_prompt_chars: count.default(4000).describe("The room for lessons in one prompt. 0 leaves them out."),
  }),
  tasks: section({
    max_parallel: positive.default(4).describe("Independent tasks that run side by side."),
    max_replans: count.default(2).describe("Replans of one task and the tasks that replace it."),
    min_timeout_ms: milliseconds.optional().describe("Raises a shorter time limit that the planner gave a task."),
    rolling_summaries: positive.max(20).default(5).describe("Earlier rounds whose summaries a round is given."),
  }),
  git: section({
    remote: z.string().min(1).default("origin").describe("The remote that `harness run` uses."),
    base_branch: z.string().min(1).optional().describe("The branch to start from; the default branch if unset."),
    worktree_root: z
      .string()
      .min(1)
      .optional()
      .describe("Where `harness run` makes worktrees; a temp folder if unset."),
    two_commit_pr: z.boolean().default(true).describe("Put generated files in a second commit."),
    two_commit_exclude: strings
      .default(["*.lock", "package-lock.json", "pnpm-lock.yaml", "go.sum", "vendor/", "*.generated.*"])
      .describe("The generated files, as `.gitignore` patterns."),
    history_depth: z.number().int().min(1).default(10_000).describe("How many commits back a checkout's history goes."),
    submodules: z.boolean().default(true).describe("Check out submodules for agents and checks."),
    lfs_max_mb: z.number().min(0).default(200).describe("The Git LFS contents that a checkout gets, in all."),
  }),
  commits: section({
    convention: z
      .enum(["auto", ...STYLES])
      .default("auto")
      .describe("The style of the title and of commit subjects. `auto` learns it from the repository."),
    subject: z
      .string()
      .trim()
      .regex(/^.*\{title\}.*$/, "must be one line that holds {title}")
      .regex(/^(?:[^{]|\{(?:title|type|scope|issue)\})*$/, "may hold only {title}, {type}, {scope} and {issue}")
      .optional()
      .describe("A pattern in place of the style, with `{title}`, `{type}`, `{scope}` and `{issue}`."),
    max_subject_length: positive.min(30).max(255).optional().describe("The longest subject; commitlint's if unset."),
    author: z
      .string()
      .trim()
      .max(200)
      .regex(AUTHOR_FORM, "must be written as Name <address@example.com>")
      .optional()
      .describe("`Name <address>` of the published commits' author and committer; `github-actions[bot]` if unset."),
    sign_off: z.boolean().default(false).describe("Ends each published commit with the author's `Signed-off-by`."),
  }),
  pull_request: section({
    template: z
      .string()
      .trim()
      .default("auto")
      .describe("The path of the template to fill in. `auto` looks where GitHub does, and `none` uses none."),
    draft: z.boolean().default(false).describe("Opens the pull request as a draft."),
    labels: z.array(z.string().trim().min(1).max(50)).max(100).default([]).describe("Labels for the pull request."),
    reviewers: z
      .array(reviewerName)
      .max(15)
      .default([])
      .describe("Logins and `organisation/team`s to ask for a review."),
    status: z.boolean().default(true).describe("Sets the commit status `harness` on the pull request's head."),
  }),
  prepare: section({
    command: command.default("").describe("Starts services or installs toolchains before setup, outside the sandbox."),
    cleanup: command.default("").describe("Stops what Harness cannot, such as a container, when Harness ends."),
    timeout_ms: milliseconds.default(900_000).describe("The time limit of `prepare.command`."),
  }),
  setup: section({
    command: command.optional().describe('Installs dependencies, with network. Inferred if unset; `""` for none.'),
    timeout_ms: milliseconds.default(900_000).describe("The time limit of setup."),
    secrets: z.array(variableName).default([]).describe("Names of variables that only the base's setup is given."),
  }),
  ci: section({
    command: command.optional().describe('Checks the whole repository. Inferred if unset; `""` for none.'),
    timeout_ms: milliseconds.default(1_800_000).describe("The time limit of CI."),
    retries: count.default(1).describe("Reruns of a failed CI on the same tree."),
    env: z.record(z.string(), z.string()).default({}).describe("Variables for CI, checks and the agents' commands."),
    reports: strings.default([]).describe("JUnit XML files that the CI command writes, as `.gitignore` patterns."),
    paths_ignore: strings.default([]).describe("CI is skipped when only these `.gitignore` patterns changed."),
    max_fixes: positive.default(3).describe("Rounds that the executor gets to turn red checks green."),
    undo_ms: count
      .optional()
      .describe("Time for reverting each hunk of source. If unset, a minute or one CI run, whichever is longer."),
  }),
  sandbox: section({
    mode: z.enum(["bubblewrap", "none"]).default("bubblewrap").describe("`none` runs commands unconfined."),
    network: z.boolean().default(false).describe("Give every command the network, not only setup."),
    ports: z.array(positive.max(65_535)).default([]).describe("Loopback services that commands may reach."),
    max_memory_mb: positive.optional().describe("The memory that one command may hold; 90% of the machine's if unset."),
    max_processes: positive.min(32).default(8192).describe("The processes and threads that one command may have."),
  }),
  protected_paths: strings
    .default([".github/"])
    .describe("What no change may touch, as `.gitignore` patterns. A list replaces the default."),
  fetch: section({
    hosts: strings.default([]).describe("Hosts that the agents' `fetch` tool may read."),
  }),
  follow_up: section({
    max_auto_fixes: count
      .default(3)
      .describe("How often the sweeper has one pull request's failed checks or conflicts fixed. 0 turns that off."),
  }),
  budget: section({
    max_usd: z.number().positive().default(5).describe("Model cost of one run."),
    max_usd_per_day: z.number().positive().default(25).describe("Model cost of all runs in one UTC day."),
    max_rounds: positive.default(200).describe("Executor rounds of one run."),
    max_minutes: z.number().positive().default(360).describe("Working time of one run."),
    max_tokens: positive.default(20_000_000).describe("Tokens of one run on models with no known price."),
  }),
  tracker: trackerSection,
});

export type Config = z.infer<typeof configSchema>;
export type ModelConfig = z.infer<typeof modelSchema>;
export type ProjectConfig = z.infer<typeof projectSchema>;
export type Api = (typeof APIS)[number];
export type Backend = (typeof BACKENDS)[number];
