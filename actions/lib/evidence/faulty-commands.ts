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

export const LONGEST_COMMAND = 20_000;
const MOST_SENT_BACK = 2;
const LONGEST_OUTPUT = 1500;

export function baseOutput({ command, exit_code, output }: CheckResult): string {
  return `$ ${command}\n[exit code ${exit_code}]\n${clip(output.trim(), LONGEST_OUTPUT)}`.trim();
}

/** Returns a judge of commands' results, whose objection goes to their author. It objects to each command once. */
export function commandJudge(faultOf: (result: CheckResult) => string | null, advice: string) {
  const objected = new Set<string>();
  let sentBack = 0;
  return (results: CheckResult[]): string | null => {
    const faulty = results.filter((result) => faultOf(result) && !objected.has(result.command));
    if (faulty.length === 0 || ++sentBack > MOST_SENT_BACK) return null;
    for (const { command } of faulty) objected.add(command);
    return [...faulty.map((result) => `${faultOf(result)}:\n${baseOutput(result)}`), advice].join("\n\n");
  };
}

/** For results on the base. The change itself may add the program or the option that is missing. */
export const brokenCommandJudge = () =>
  commandJudge(
    (result) => whyBroken(result) && `On the base, this fails because ${whyBroken(result)}`,
    "Correct the command. Only if the change itself will mend that, give the same one again.",
  );

const DO_NOTHING = ["true", ":", "echo", "printf", "exit", "cd"];

/** Whether the command passes whatever the repository holds, as `true` and `pytest || true` do. */
export function cannotFail(command: string): boolean {
  const programs = invocationsIn(command).map(([program = ""]) => program.replace(/^(\/usr)?\/bin\//, ""));
  const hasTest = /\[\[|\(\(/.test(command) || programs.some((program) => !DO_NOTHING.includes(program));
  return !hasTest || /\|\|\s*(true|:|exit 0|(echo|printf) [^;&|]*)\s*;?\s*$/.test(command);
}
