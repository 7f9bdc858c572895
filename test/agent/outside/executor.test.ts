import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readReport } from "../../../actions/lib/agent/outside/executor.js";
import { handoverFor } from "../../../actions/lib/agent/outside/handover.js";
import { assignmentFor, requirementSections, workOf } from "../../../actions/lib/pipeline/assignment.js";
import { tempDir } from "../../support/repository.js";
import { runWith, scriptedAgent, TASK } from "../scripted-agent.js";

const VALID = '{"protocol_version":1,"execution_status":"success"}';
const holding = (text) => (path) => writeFileSync(path, text);

function linked(path) {
  writeFileSync(`${path}.real`, VALID);
  symlinkSync(`${path}.real`, path);
}

function reading(make) {
  const path = join(tempDir(), "report.json");
  make(path);
  return readReport(path);
}

describe("a report file", () => {
  it("is read with a byte order mark and Windows line ends", async () => {
    const answer = await reading(holding(`\uFEFF${VALID}\r\n`));
    expect(answer).toMatchObject({ report: { execution_status: "success", outputs: [] } });
  });

  it.each([
    ["wrote no report", () => {}],
    ["cannot be read", holding("{")],
    ["execution_status", holding('{"protocol_version":1}')],
    ["protocol_version", holding('{"execution_status":"success"}')],
    ["larger than 1 MiB", holding(VALID.padEnd(2 ** 20 + 1))],
    ["it is a link", linked],
    ["not a regular file", (path) => execFileSync("mkfifo", [path])],
    ["not a regular file", (path) => mkdirSync(path)],
  ])("is refused with: %s", async (fault, make) => {
    expect(await reading(make)).toEqual({ fault: expect.stringContaining(fault) });
  });
});

it("a program gets the adopted answers, with no hidden text and no secret", async () => {
  const { context } = await scriptedAgent("executor", []);
  context.secrets.add("sk-pasted-by-mistake");
  const replies = [{ author: "ada", text: "In Eng\u200blish.<!-- In Klingon. --> Try sk-pasted-by-mistake." }];
  const clarifications = [{ questions: ["In which language?"], replies, by: "ada", at: "2026-01-01T00:00:00.000Z" }];
  const run = runWith({ clarifications, tasks: [{ ...TASK, acceptance_criteria: [], status: "pending" }] });
  const current = workOf(run, TASK.task_id);
  const { assignment, messages } = await handoverFor(
    context,
    assignmentFor(run, context.config, current, "trace", 1),
    requirementSections(run, current),
    run.clarifications,
  );

  expect(assignment.briefing.answers).toMatch(/In which language\?[^]*In English\. +Try \*\*\*\./);
  expect(messages[1].content).toContain(assignment.briefing.answers);
});
