// Runs the machine's own programs, such as cp, gh and ssh-keygen. @actions/exec has no time limit, cannot end a process
// group and reads output only as UTF-8. So git and the repository's commands, which need those, are spawned directly.
import { getExecOutput, type ExecOptions, type ExecOutput } from "@actions/exec";

type Options = Pick<ExecOptions, "cwd" | "env">;

/** Resolves whatever the exit code is. Rejects only if the program cannot be started. */
export function tryExec(program: string, args: string[], options: Options = {}): Promise<ExecOutput> {
  // The first argument is parsed as a command line, so a path with a space needs quotes.
  return getExecOutput(`"${program}"`, args, { ...options, silent: true, ignoreReturnCode: true });
}

/** Returns the standard output. A failure throws, with the program's error output as the last lines of the message. */
export async function exec(program: string, args: string[], options?: Options): Promise<string> {
  const { exitCode, stdout, stderr } = await tryExec(program, args, options);
  if (exitCode !== 0) throw new Error(`Command failed: ${[program, ...args].join(" ")}\n${stderr}`);
  return stdout;
}
