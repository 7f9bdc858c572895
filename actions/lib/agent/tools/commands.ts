// The tools that start a process in the workspace: run, install, check and search.
import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { plainOutput } from "../../base/terminal.js";
import { clip, shellWord } from "../../base/text.js";
import type { CheckResult } from "../../run/schema.js";
import type { CommandResult } from "../../workspace/sandbox/sandbox.js";
import type { Workbench } from "../../workspace/workbench.js";
import type { Script } from "../permissions/script.js";
import { MAX_OUTPUT, ToolError, type Permissions, type Tool, type ToolContext } from "./tool.js";
import { locate, recordWrites } from "./workspace-path.js";

/** Linux takes at most 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 100_000;

function refuseUnrunnable(command: string): void {
  if (command.includes("\0")) throw new ToolError("INVALID_INPUT", "A NUL character cannot be passed. Remove it.");
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new ToolError("INVALID_INPUT", `This is over ${MAX_COMMAND_BYTES} bytes. Shorten it, or use write_file.`);
  }
}

/** What bash exits with when the kernel has killed a program. */
const KILLED = 137;

function describeEnd({ exitCode, timedOut }: Pick<CommandResult, "exitCode" | "timedOut">): string {
  if (timedOut) return "timed out and was stopped";
  if (exitCode === KILLED) return `exit code ${KILLED}: killed, perhaps for lack of memory`;
  return exitCode === null ? "killed by a signal" : `exit code ${exitCode}`;
}

export function describeResult(
  result: Pick<CommandResult, "exitCode" | "timedOut" | "output">,
  { exact = false } = {},
): string {
  const whole = exact ? result.output : plainOutput(result.output);
  const output = clip(whole, MAX_OUTPUT - 200);
  const hint = output === whole ? "" : "\n[For the cut part, narrow the command to one file or test.]";
  return `[${describeEnd(result)}]\n${output}${hint}`.trimEnd();
}

/** Whether a call that worked has bad news: a failed check or install, or a file that will not be committed. */
export function isBadNews(tool: string, result: string): boolean {
  if (tool === "check") return /^FAIL \(/m.test(result);
  if (tool === "install") return !result.startsWith("[exit code 0]");
  return ["write_file", "edit_file", "run"].includes(tool) && /^Warning: .* will not be committed/m.test(result);
}

const WRITES_OWN_TEXT = ["cat", "echo", "printf", "mkdir", "chmod"];

const runSchema = z.object({ command: z.string() });

function describeRun({ workbench, hasNetwork }: ToolContext, { allow, deny, unlisted }: Permissions): string {
  const denied = deny.length > 0 ? ` Denied: ${deny.join(", ")}.` : "";
  if (unlisted === "deny")
    return `Run one of these, read-only and with plain arguments. Nothing else is allowed: ${allow.join(", ")}.${denied}`;
  if (!workbench.sandboxed)
    return `Run bash in the repository root. Only these are allowed: ${allow.join(", ")}.${denied}`;
  const offline = hasNetwork ? "" : ", with no network";
  if (!workbench.openCopy) return `Run bash in the repository root${offline}.${denied}`;
  return (
    `Run any bash command in your own throwaway copy of the repository, which is set up${offline}. ` +
    `Only later run calls see what you write there.${denied}`
  );
}

const READS_GIT = /^git (status|diff|log|show|blame|grep|ls-files)( |$)/;
const FILTERS = /^(head|tail|grep|wc|sort|uniq|cut)( |$)/;

/** Such a command needs no dependencies, so it is not worth a copy and its setup. */
function onlyReadsGit({ commands, plain }: Script): boolean {
  const [first = "", ...rest] = commands.map(({ words }) => words.map(({ value }) => value).join(" "));
  return plain && READS_GIT.test(first) && rest.every((line) => READS_GIT.test(line) || FILTERS.test(line));
}

const PRINTS_FILES = /^(git|cat|sed|head|tail|grep|rg|diff|cut|nl)$/;

/** A file's own control characters must be seen: code could hide behind them, and an edit has to match them. */
function showsFiles({ commands }: Script): boolean {
  const programs = commands.map(({ words }) => words[0]?.value ?? "").filter((program) => program !== "cd");
  return programs.includes("git") || PRINTS_FILES.test(programs[0] ?? "");
}

export function runTool(context: ToolContext): Tool<z.infer<typeof runSchema>> {
  const { workbench, commandTimeoutMs, signal } = context;
  const { openCopy } = workbench;
  // Without a sandbox, nothing would keep an experiment inside its copy.
  const permissions: Permissions =
    openCopy && !workbench.sandboxed ? { ...context.permissions, unlisted: "deny" } : context.permissions;
  let copy: Workbench | undefined;

  async function benchFor(script: Script): Promise<Workbench> {
    if (!openCopy || permissions.unlisted === "deny" || (!copy && onlyReadsGit(script))) return workbench;
    return (copy ??= await openCopy().catch((error: unknown) => {
      if (!(error instanceof Failure && error.code === "setup_failed")) throw error;
      throw new ToolError("FATAL", `The copy could not be set up, so go on by reading. ${error.message}`);
    }));
  }

  return {
    name: "run",
    description: describeRun(context, permissions),
    schema: runSchema,
    async run({ command }) {
      refuseUnrunnable(command);
      // The shell parser is loaded on first use, to keep start-up fast.
      const { authorize } = await import("../permissions/authorize.js");
      const script = (await import("../permissions/script.js")).readScript(command);
      await authorize(command, permissions, workbench).catch((error: unknown) => {
        throw error instanceof ToolError
          ? new ToolError(error.code, error.message + installHint(context, script))
          : error;
      });
      const options = { timeoutMs: commandTimeoutMs, signal, shared: true, byAgent: true, title: command };
      const result = await (await benchFor(script)).run(command, options);
      const text = describeResult(result, { exact: showsFiles(script) });
      if (openCopy) return text;
      // In `npm install x | tail`, the exit code hides the failure.
      const mayHaveFailed = result.exitCode !== 0 || script.commands.length > 1;
      const hint = mayHaveFailed ? installHint(context, script, result.output) : "";
      const written = result.exitCode === 0 ? await writtenBy(script, workbench) : [];
      return text + hint + (await recordWrites(context, written));
    },
  };
}

/**
 * The files that a command such as `cat >file` wrote in place of write_file. Other programs' output is not meant to be
 * committed, so it is not counted.
 */
async function writtenBy({ commands, writes }: Script, workbench: Workbench): Promise<string[]> {
  if (!commands.every(({ words }) => WRITES_OWN_TEXT.includes(words[0]?.value ?? ""))) return [];
  const found = await Promise.allSettled(
    writes.filter(({ known }) => known).map(({ value }) => locate(workbench, value)),
  );
  return found.flatMap((one) => (one.status === "fulfilled" ? [one.value.relative] : []));
}

const MANAGERS = "npm|pnpm|yarn|bun|pip[\\d.]*|pipenv|uv|poetry|pdm|go|cargo|bundle|composer";
const VERBS = "add|install|i|ci|get|sync|lock|update|fetch|require|tidy|download";
const INSTALLS = new RegExp(`^(\\S*/)?(python[\\d.]* -m )?(${MANAGERS})( (?!run |test |exec )\\S+)*? (${VERBS})( |$)`);

/** What a build prints when it lacks a dependency and cannot download it. */
const CANNOT_DOWNLOAD = new RegExp(
  [
    "ENOTCACHED|ERR_PNPM_(NO_OFFLINE|META_FETCH)",
    "No matching distribution found|network was disabled|Network connectivity is disabled",
    "no required module provides package|missing go\\.sum entry",
    "(in|for|using) offline mode|--offline was specified",
    "Could not (resolve (dependencies|all (files|dependencies|artifacts))|transfer artifact)",
  ].join("|"),
);

const installSchema = z.object({
  packages: z.array(z.string()).optional(),
  dev: z.boolean().optional(),
  path: z.string().optional(),
});

export function installTool({ workbench, signal }: ToolContext): Tool<z.infer<typeof installSchema>> | null {
  const { install } = workbench;
  if (!install) return null;
  return {
    name: "install",
    description:
      "With the network: add `packages` to the manifest in `path`, or with none install what the manifests now name.",
    schema: installSchema,
    async run({ packages = [], dev = false, path = "." }) {
      refuseUnrunnable(packages.join(" "));
      const { relative } = await locate(workbench, path);
      const result = await install(signal, packages.length > 0 ? { packages, dev, path: relative } : undefined);
      if ("refusal" in result) throw new ToolError("INVALID_INPUT", result.refusal);
      return describeResult(result);
    },
  };
}

/** A hint to use the `install` tool, if the failed command tried to download dependencies. Otherwise empty. */
function installHint({ workbench }: ToolContext, { commands }: Script, output = ""): string {
  const installs = commands.some(({ words }) => INSTALLS.test(words.map(({ value }) => value).join(" ")));
  if (!workbench.install || !(installs || CANNOT_DOWNLOAD.test(output))) return "";
  return (
    "\n[To download dependencies, call the install tool, which has the network. Give it packages (dev: true for " +
    "development only; path for a folder of a monorepo), or edit the manifest first and give it nothing.]"
  );
}

const MAX_HEADING = 300;

export function checkTool({ check, smallModel }: ToolContext): Tool | null {
  if (!check) return null;
  const whenGreen = smallModel ? " If the task is done, call submit_report." : "";
  return {
    name: "check",
    description: "Run this task's acceptance commands on a clean checkout of your work so far. For a fix, CI too.",
    schema: z.object({}),
    async run() {
      const results = await check();
      if (results.length === 0) return "This task has no acceptance commands.";
      const failed = results.filter((result) => !result.passed).length;
      const maxLength = Math.floor((MAX_OUTPUT - MAX_HEADING * (results.length + 1)) / Math.max(1, failed));
      const advice =
        failed > 0 ? " Run a failed command yourself to see more. If it is wrong, report it in `disputes`." : whenGreen;
      const summary = `${results.length - failed} of ${results.length} passed.${advice}`;
      return [summary, ...results.map((result) => describeCheck(result, maxLength))].join("\n");
    },
  };
}

function describeCheck(result: CheckResult, maxLength: number): string {
  const command = clip(result.command, MAX_HEADING - 50);
  if (result.passed) return `PASS${result.flaky ? " (only on a rerun)" : ""}: ${command}`;
  const end = describeEnd({ exitCode: result.exit_code, timedOut: result.timed_out });
  return `FAIL (${end}): ${command}\n${clip(plainOutput(result.output), maxLength)}`;
}

const SEARCH_TIMEOUT_MS = 30_000;
const MAX_SEARCH_BYTES = 12_000;
const MAX_WIDTH = 400;
const NO_MATCH = 1;
/** Git's exit code when `head` has seen enough. */
const BROKEN_PIPE = 141;

const searchSchema = z.object({ pattern: z.string(), path: z.string().optional() });

export function searchTool({ workbench, commandTimeoutMs, signal }: ToolContext): Tool<z.infer<typeof searchSchema>> {
  return {
    name: "search",
    description: "Find lines by a Perl-style regex, as path:line:text. `path` narrows it to a file, folder or glob.",
    schema: searchSchema,
    async run({ pattern, path = "." }) {
      const { relative } = await locate(workbench, path);
      const command = grepCommand(pattern, `./${relative}`);
      refuseUnrunnable(command);
      const timeoutMs = Math.min(SEARCH_TIMEOUT_MS, commandTimeoutMs);
      const { exitCode, timedOut, output } = await workbench.run(command, {
        timeoutMs,
        signal,
        shared: true,
        byAgent: true,
        needsNoSetup: true,
      });
      if (timedOut) throw new ToolError("INVALID_INPUT", "The search timed out. Simplify pattern, or narrow path.");
      if (exitCode === NO_MATCH) return `No matches in ${relative}.`;
      if (exitCode !== 0 && exitCode !== BROKEN_PIPE) {
        throw new ToolError("INVALID_INPUT", `${output.trim()}\nCorrect the pattern; escape ( [ { * + ? with \\.`);
      }
      if (Buffer.byteLength(output) < MAX_SEARCH_BYTES) return output.trimEnd();
      return `${output.slice(0, output.lastIndexOf("\n"))}\n[More matches were cut. Narrow pattern or path.]`;
    },
  };
}

function grepCommand(pattern: string, path: string): string {
  // Ignored files, such as dependencies, are searched only when the path names them.
  const ignored = `$(git check-ignore -q -- ${shellWord(path)} 2>/dev/null && echo --no-exclude-standard)`;
  const grep = `git -c core.quotePath=false grep --untracked ${ignored} --no-color -nIP -e ${shellWord(pattern)}`;
  return `${grep} -- ${shellWord(path)} | cut -c -${MAX_WIDTH} | head -c ${MAX_SEARCH_BYTES}; exit "\${PIPESTATUS[0]}"`;
}
