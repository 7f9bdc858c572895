import { parse } from "yaml";
import { z } from "zod";

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const optional = text.optional().catch(undefined);
const variables = z.record(z.string(), text.catch("")).catch({});
const defaults = z
  .object({ run: z.object({ shell: optional, "working-directory": optional }) })
  .catch({ run: {} })
  .transform(({ run }) => run);
const inputs = z
  .record(z.string(), z.object({ default: z.unknown().optional() }).catch({}))
  .catch({})
  .transform((declared) => Object.fromEntries(Object.entries(declared).map(([name, input]) => [name, input.default])));

const stepSchema = z.object({
  name: optional,
  if: optional,
  run: optional,
  uses: optional,
  with: variables,
  env: variables,
  shell: optional,
  "working-directory": optional,
  "continue-on-error": z.unknown().optional(),
});

const jobSchema = z.object({
  name: optional,
  if: optional,
  "runs-on": z.unknown().optional(),
  environment: z.unknown().optional(),
  "continue-on-error": z.unknown().optional(),
  strategy: z.object({ matrix: z.unknown() }).catch({ matrix: undefined }),
  env: variables,
  defaults,
  steps: z.array(stepSchema).catch([]),
  uses: optional,
  with: z.record(z.string(), z.unknown()).catch({}),
});

const events = z.union([
  z.string().transform((name) => ({ [name]: {} })),
  z.array(z.string()).transform((names) => Object.fromEntries(names.map((name) => [name, {}]))),
  z.record(z.string(), z.unknown()),
]);

const trigger = z
  .object({ types: z.union([z.string(), z.array(z.string())]).optional(), inputs })
  .catch({ inputs: {} });

const workflowSchema = z.object({
  on: events.pipe(z.record(z.string(), trigger)),
  env: variables,
  defaults,
  jobs: z.record(z.string(), jobSchema),
});

const actionSchema = z.object({ inputs, runs: z.object({ steps: z.array(stepSchema) }) });

export type Workflow = z.infer<typeof workflowSchema>;
export type WorkflowJob = z.infer<typeof jobSchema>;
export type WorkflowStep = z.infer<typeof stepSchema>;

function read<T>(schema: z.ZodType<T>, source: string): T | null {
  try {
    return schema.parse(parse(source, { merge: true, logLevel: "error" }));
  } catch {
    return null;
  }
}

/** Null for a file that GitHub would not run either. */
export const readWorkflow = (source: string) => read(workflowSchema, source);

/** Null for an action that is not made of steps. */
export const readCompositeAction = (source: string) => read(actionSchema, source);
