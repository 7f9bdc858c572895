import { z } from "zod";

const sourceSchema = z.looseObject({
  kind: z.enum(["config", "workflow", "manifest", "model"]),
  files: z.array(z.string()),
});

const toolchainSchema = z.object({
  tool: z.enum(["node", "python", "go", "rust", "java", "bun", "gradle", "maven"]),
  version: z.string(),
  from: z.string(),
  components: z.array(z.string()).optional(),
});

/** A check that did not count. The reason completes a sentence about it. */
export const notRunSchema = z.object({ check: z.string(), reason: z.string() });

/** Where a repository's setup and CI commands came from, and what else was learned while finding them. */
export const originSchema = z.object({
  sources: z.object({ setup: sourceSchema, ci: sourceSchema }),
  /** The tool versions that the repository's workflows ask for. */
  toolchains: z.array(toolchainSchema),
  /** The checks in the repository's workflows that the CI command leaves out. */
  not_run: z.array(notRunSchema),
});

export type CommandSource = z.infer<typeof sourceSchema>;

/** How a repository is installed and checked. */
export interface Commands extends z.infer<typeof originSchema> {
  setup: string | null;
  ci: string | null;
}

interface PlannedCommands {
  setup_command: string | null;
  ci_command: string | null;
  origin?: z.infer<typeof originSchema>;
}

export function sourceText({ kind, files }: CommandSource): string {
  if (kind === "config") return "set in the config";
  return kind === "model" ? "proposed by a model" : `inferred from ${files.join(", ") || "the repository's files"}`;
}

/** A clause for a message about CI that says where its command came from. Empty when the user set the command. */
export function originText(commands: Commands | null): string {
  const source = commands?.sources.ci;
  return source && source.kind !== "config" ? `, whose command was ${sourceText(source)},` : "";
}

export function isProposed({ sources }: Pick<Commands, "sources">): boolean {
  return sources.setup.kind === "model" || sources.ci.kind === "model";
}

/** The commands that a plan was made with. Null for a plan that does not say where they came from. */
export function commandsOfPlan(plan: PlannedCommands | null): Commands | null {
  return plan?.origin ? { ...plan.origin, setup: plan.setup_command, ci: plan.ci_command } : null;
}

/** The shell could not run the program, or could not find it. */
export function isUnrunnable(exitCode: number | null): boolean {
  return exitCode === 126 || exitCode === 127;
}
