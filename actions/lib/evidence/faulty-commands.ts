// Recognises acceptance commands that are wrong whatever the work is.
import { clip } from "../base/text.js";
import type { CheckResult } from "../run/schema.js";
import { invocationsIn } from "../workspace/shell.js";

const CAUSES: [RegExp, string][] = [
  [/: command not found$|^\S*python[\d.]*: No module named |^npm (error|ERR!) Missing script/m, "a program is missing"],
  [
    /Could not resolve host|Temporary failure in name resolution|Network is unreachable|\b(EAI_AGAIN|ENOTFOUND|ENOTCACHED)\b/,
    "it needs the network",
  ],
  [
    /^\S*bash: .*(syntax error|unexpected EOF)|File "<(string|stdin)>", line \d+\n.*\n.*\n(Syntax|Indentation)Error|^\[eval\d*\]:\d+\n(.*\n){2,5}SyntaxError: (?!The requested)/m,
    "it has a syntax error",
  ],
  [
    /^usage: |unrecognized (argument|option)|(unknown|invalid|illegal|bad|no such) (option|flag)|unexpected argument '|flag provided but not defined/im,
    "it misuses a program",
  ],
];

/** Why a command seems to fail for a reason that is not in the code under test. Null if it does not. */
export function whyBroken({ passed, output }: CheckResult): string | null {
  return passed ? null : (CAUSES.find(([pattern]) => pattern.test(output))?.[1] ?? null);
}

const MOST_SENT_BACK = 2;
const LONGEST_OUTPUT = 1500;

export function baseOutput({ command, exit_code, output }: CheckResult): string {
  return `$ ${command}\n[exit code ${exit_code}]\n${clip(output.trim(), LONGEST_OUTPUT)}`.trim();
}

/**
 * Returns a judge of commands' results on the base, whose objection goes to their author. It objects to each command
 * once, because the change itself may add the program or the option that is missing.
 */
export function brokenCommandJudge(): (results: CheckResult[]) => string | null {
  const objected = new Set<string>();
  let sentBack = 0;
  return (results) => {
    const broken = results.filter((result) => whyBroken(result) && !objected.has(result.command));
    if (broken.length === 0 || ++sentBack > MOST_SENT_BACK) return null;
    for (const { command } of broken) objected.add(command);
    const faults = broken.map(
      (result) => `On the base, this fails because ${whyBroken(result)}:\n${baseOutput(result)}`,
    );
    return `${faults.join("\n\n")}\n\nCorrect the command. Only if the change itself will mend that, give the same one again.`;
  };
}

const DO_NOTHING = ["true", ":", "echo", "printf", "exit", "cd"];

/** Whether the command passes whatever the repository holds, as `true` and `pytest || true` do. */
export function cannotFail(command: string): boolean {
  const programs = invocationsIn(command).map(([program = ""]) => program.replace(/^(\/usr)?\/bin\//, ""));
  const hasTest = /\[\[|\(\(/.test(command) || programs.some((program) => !DO_NOTHING.includes(program));
  return !hasTest || /\|\|\s*(true|:|exit 0|(echo|printf) [^;&|]*)\s*;?\s*$/.test(command);
}
