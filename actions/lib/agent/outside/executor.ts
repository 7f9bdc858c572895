import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { timeLimitOf } from "../../config/limits.js";
import type { ModelProxy } from "../../model/proxy.js";
import type { Assignment } from "../../run/assignment.js";
import type { Report } from "../../run/protocol.js";
import type { AgentContext, Outcome } from "../context.js";
import { promptText } from "../foreign-text.js";
import { badEnding, outputTail, runProgram, type Program } from "./program.js";
import { readReport } from "./report-file.js";

const ROUND_DIR = "/harness/round";
const ASSIGNMENT = "assignment.json";
const REPORT = "report.json";

interface Setting {
  program: Program;
  proxy: ModelProxy;
  /** An empty folder outside the worktree, which the caller removes. */
  dir: string;
}

function withoutHiddenText(assignment: Assignment): Assignment {
  const { permanent } = assignment;
  const issue = { title: promptText(permanent.issue.title), body: promptText({ rendered: permanent.issue.body }) };
  const visible = { ...assignment, permanent: { ...permanent, issue, goal: promptText(permanent.goal) } };
  const reveal = (_key: string, value: unknown) => (typeof value === "string" ? promptText({ exact: value }) : value);
  return JSON.parse(JSON.stringify(visible, reveal)) as Assignment;
}

/** One round by an outside program. Rejects with the reason of the proxy's signal, having ended the program. */
export async function runOutsideExecutor(
  { workbench, config, model, secrets, observer }: AgentContext,
  assignment: Assignment,
  { program, proxy, dir }: Setting,
): Promise<Outcome<Report>> {
  const given = secrets.redactAll(withoutHiddenText(assignment));
  await writeFile(join(dir, ASSIGNMENT), JSON.stringify(given, null, 2));

  const seenAt = workbench.sandboxed ? ROUND_DIR : dir;
  const timeoutMs = timeLimitOf(assignment.current.task, config) ?? config.agents.executor.round_timeout_ms;
  const result = await runProgram(program, workbench, {
    timeoutMs,
    signal: proxy.signal,
    ports: [proxy.port],
    mounts: [{ source: dir, target: seenAt, writable: true }],
    env: {
      HARNESS_ASSIGNMENT: join(seenAt, ASSIGNMENT),
      HARNESS_REPORT: join(seenAt, REPORT),
      OPENAI_BASE_URL: proxy.url,
      OPENAI_API_KEY: proxy.token,
      OPENAI_MODEL: model.name,
    },
  });

  const fault = badEnding(result, timeoutMs);
  const answer = fault === null ? await readReport(join(dir, REPORT)) : { fault };
  if ("report" in answer) return { kind: "submitted", value: secrets.redactAll(answer.report) };
  const reason = `The executor's program ${secrets.redact(answer.fault)}. ${outputTail(secrets.redact(result.output))}`;
  observer.record({ type: "protocol_error", detail: reason });
  return { kind: "stopped", reason };
}
