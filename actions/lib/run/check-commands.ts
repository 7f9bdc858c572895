import { z } from "zod";

const sourceSchema = z.looseObject({
  kind: z.enum(["config", "workflow", "manifest", "model"]),
  files: z.array(z.string()),
});

const pinSchema = z.object({
  tool: z.enum(["node", "python", "go", "rust", "java", "bun", "gradle", "maven"]),
  version: z.string(),
  from: z.string(),
  components: z.array(z.string()).optional(),
});

/** What is known of a repository's commands beside their text. */
export const originSchema = z.object({
  sources: z.object({ setup: sourceSchema, ci: sourceSchema }),
  /** The versions that its workflows ask for. */
  toolchains: z.array(pinSchema),
  /** The checks of its workflows that CI leaves out. Each reason completes a sentence about the check. */
  not_run: z.array(z.object({ check: z.string(), reason: z.string() })),
});

export type Source = z.infer<typeof sourceSchema>;

/** How a repository is installed and checked. */
export interface Commands extends z.infer<typeof originSchema> {
  setup: string | null;
  ci: string | null;
}

export function sourceText({ kind, files }: Source): string {
  if (kind === "config") return "set in the config";
  return kind === "model" ? "proposed by a model" : `inferred from ${files.join(", ") || "the repository's files"}`;
}

export function isProposed({ sources }: Commands): boolean {
  return sources.setup.kind === "model" || sources.ci.kind === "model";
}
