import { z } from "zod";
import { shellWord } from "../../base/text.js";
import { refuseUnrunnable } from "./command-text.js";
import { ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate } from "./workspace-path.js";

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 12_000;
const MAX_WIDTH = 400;
const NO_MATCH = 1;
/** Git's exit code when `head` has seen enough. */
const BROKEN_PIPE = 141;

const schema = z.object({ pattern: z.string(), path: z.string().optional() });

export function searchTool({ workbench, commandTimeoutMs, signal }: ToolContext): Tool<z.infer<typeof schema>> {
  return {
    name: "search",
    description: "Find lines by regex. path: a file, folder or glob.",
    schema,
    async run({ pattern, path = "." }) {
      const { relative } = await locate(workbench, path);
      const command = grepCommand(pattern, `./${relative}`);
      refuseUnrunnable(command);
      const timeoutMs = Math.min(TIMEOUT_MS, commandTimeoutMs);
      const { exitCode, timedOut, output } = await workbench.run(command, { timeoutMs, signal, shared: true });
      if (timedOut) throw new ToolError("INVALID_INPUT", "The search timed out. Simplify pattern, or narrow path.");
      if (exitCode === NO_MATCH) return `No matches in ${relative}.`;
      if (exitCode !== 0 && exitCode !== BROKEN_PIPE) {
        throw new ToolError("INVALID_INPUT", `${output.trim()}\nCorrect the pattern; escape ( [ { * + ? with \\.`);
      }
      if (Buffer.byteLength(output) < MAX_BYTES) return output.trimEnd();
      return `${output.slice(0, output.lastIndexOf("\n"))}\n[More matches were cut. Narrow pattern or path.]`;
    },
  };
}

function grepCommand(pattern: string, path: string): string {
  // Ignored files, such as dependencies, are searched only when the path names them.
  const ignored = `$(git check-ignore -q -- ${shellWord(path)} 2>/dev/null && echo --no-exclude-standard)`;
  const grep = `git -c core.quotePath=false grep --untracked ${ignored} --no-color -nIP -e ${shellWord(pattern)}`;
  return `${grep} -- ${shellWord(path)} | cut -c -${MAX_WIDTH} | head -c ${MAX_BYTES}; exit "\${PIPESTATUS[0]}"`;
}
