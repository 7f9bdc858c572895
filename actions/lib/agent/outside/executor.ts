import { constants } from "node:fs";
import { open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import { timeLimitOf } from "../../config/limits.js";
import { assignmentSchema, PROTOCOL_VERSION, reportSchema, type Report } from "../../run/protocol.js";
import type { AgentContext, AgentOutcome } from "../context.js";
import type { Handover } from "./handover.js";
import { exitFault, outputTail, requireVersion, runProgram, type Program } from "./program.js";
import type { ModelProxy } from "./proxy.js";

const reportFileSchema = z.object({ protocol_version: z.literal(PROTOCOL_VERSION), ...reportSchema.shape });

/** What `schemas/` publishes, by file name. */
export const PUBLISHED = {
  assignment: { schema: assignmentSchema, io: "output" },
  report: { schema: reportFileSchema, io: "input" },
} as const;

const ROUND_DIR = "/harness/round";
const ASSIGNMENT = "assignment.json";
const MESSAGES = "messages.json";
const REPORT = "report.json";

interface OutsideRound {
  program: Program;
  proxy: ModelProxy;
  /** An empty folder outside the worktree, which the caller removes. */
  dir: string;
}

/** Has an outside program do one executor round. If the proxy's signal aborts, it ends the program and rejects. */
export async function runOutsideExecutor(
  { workbench, config, model, secrets, observer }: AgentContext,
  { assignment, messages }: Handover,
  { program, proxy, dir }: OutsideRound,
): Promise<AgentOutcome<Report>> {
  await writeFile(join(dir, ASSIGNMENT), JSON.stringify(assignment, null, 2));
  await writeFile(join(dir, MESSAGES), JSON.stringify(messages, null, 2));

  const seenAt = workbench.sandboxed ? ROUND_DIR : dir;
  const timeoutMs = timeLimitOf(assignment.current.task, config) ?? config.agents.executor.round_timeout_ms;
  const result = await runProgram(program, workbench, {
    timeoutMs,
    signal: proxy.signal,
    ports: [proxy.port],
    mounts: [{ source: dir, target: seenAt, writable: true }],
    env: {
      HARNESS_ASSIGNMENT: join(seenAt, ASSIGNMENT),
      HARNESS_MESSAGES: join(seenAt, MESSAGES),
      HARNESS_REPORT: join(seenAt, REPORT),
      OPENAI_BASE_URL: proxy.url,
      OPENAI_API_KEY: proxy.token,
      OPENAI_MODEL: model.name,
    },
  });

  const fault = exitFault(result, timeoutMs);
  const answer = fault === null ? await readReport(join(dir, REPORT)) : { fault };
  if ("report" in answer) return { kind: "submitted", value: secrets.redactAll(answer.report) };
  const reason = `The executor's program ${secrets.redact(answer.fault)}. ${outputTail(secrets.redact(result.output))}`;
  observer.record({ type: "protocol_error", detail: reason });
  return { kind: "stopped", reason };
}

const MAX_BYTES = 2 ** 20;
const LONGEST_ERROR = 2000;
const versioned = z.object({ protocol_version: z.number() });

/** The program controls the path. A link there could lead to the host's files, and a pipe would block for ever. */
async function readJson(path: string): Promise<unknown> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    if (!(await file.stat()).isFile()) throw new Error("it is not a regular file");
    const bytes = await buffer(file.createReadStream({ end: MAX_BYTES }));
    if (bytes.length > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    return JSON.parse(new TextDecoder().decode(bytes));
  } finally {
    await file.close();
  }
}

/** The report, or what the program did wrong. Throws if the report is for another protocol version. */
export async function readReport(path: string): Promise<{ report: Report } | { fault: string }> {
  let data: unknown;
  try {
    data = await readJson(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return { fault: "wrote no report to $HARNESS_REPORT" };
    return { fault: `wrote a report that cannot be read (${code === "ELOOP" ? "it is a link" : messageOf(error)})` };
  }
  const version = versioned.safeParse(data).data?.protocol_version;
  if (version !== undefined) requireVersion(version);
  const parsed = reportFileSchema.safeParse(data);
  if (parsed.success) return { report: reportSchema.parse(parsed.data) };
  return { fault: `wrote an invalid report (${clip(z.prettifyError(parsed.error), LONGEST_ERROR)})` };
}
