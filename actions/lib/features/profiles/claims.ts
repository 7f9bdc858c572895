// Looks up the paths and commands that a model's rule names. Nothing is run, so a command is only known to exist.
import { posix } from "node:path";
import type { Git } from "../../git/git.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { Commands } from "../../run/check-commands.js";
import { invocationsIn } from "../../workspace/shell.js";

const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;
const PLACEHOLDER = /<[\w -]+>/g;
const PATH = /^[\p{L}\p{N}_.*][\p{L}\p{N}_.*@+/{},-]*$/u;
const PROGRAM = /^[a-z.][\w./-]*$/;
/** Code such as `warn(a, b)` or `size = a/b` also parses as a command. */
const CALL = /^[^ =]+\(/;
const OPERATOR = /^[=!:+*/%?]+$/;
/** A name that ends so is a file's even where no tracked file has that ending. */
const USUAL_FILE = /\.([cm]?[jt]sx?|py|pyi|go|rs|rb|java|kt|php|sh|md|rst|txt|json|ya?ml|toml|ini|cfg)$/;
const EVERYWHERE = ["bash", "sh", "cd", "git", "npx", "node", "python", "python3"];

/** For each task runner: how a task is called, where it is defined, and the pattern of its definition. */
const RUNNERS = [
  {
    call: /^(?:(?:npm|pnpm|yarn|bun) run|npm(?= (?:test|start)\b)) (\w[\w:.-]*)(?: |$)/,
    files: ["*package.json"],
    definition: (task: string) => `"${task}" *:`,
  },
  {
    call: /^make (\w[\w./-]*)(?: |$)/,
    files: ["*[Mm]akefile", "*.mk"],
    definition: (task: string) => `^([^:#=]* )?${task}( [^:=]*)?:`,
  },
  {
    call: /^just (\w[\w-]*)(?: |$)/,
    files: ["*[Jj]ustfile", "*.just"],
    definition: (task: string) => `^@?${task}[ :]`,
  },
];

export class Claims {
  private readonly extensions: Set<string>;

  constructor(
    private readonly git: Git,
    private readonly commit: string,
    private readonly tracked: string[],
    private readonly commands: Pick<Commands, "setup" | "ci">,
  ) {
    this.extensions = new Set(tracked.map((path) => posix.extname(path)).filter(Boolean));
  }

  /** A sentence for each path or command, in backticks in the rule, that the repository does not bear out. */
  async faultsIn(rule: string): Promise<string[]> {
    const faults: (string | null)[] = [];
    for (const [, , written = ""] of rule.matchAll(CODE_SPAN)) {
      const span = written.trim().replace(PLACEHOLDER, "*");
      if (!span.includes(" ")) faults.push(await this.pathFault(span));
      else if (!CALL.test(span))
        for (const words of invocationsIn(span)) faults.push(...(await this.commandFaults(words)));
    }
    return [...new Set(faults)].filter((fault) => fault !== null);
  }

  private async commandFaults(words: string[]): Promise<(string | null)[]> {
    const [program = "", second = ""] = words;
    const line = words.join(" ");
    if (!PROGRAM.test(program) || OPERATOR.test(second) || this.isRun(line)) return [];
    const faults: (string | null)[] = [];
    for (const word of words) faults.push(await this.pathFault(word));

    for (const { call, files, definition } of RUNNERS) {
      const task = call.exec(line)?.[1];
      if (task === undefined) continue;
      const isDefined = await this.grep(["-E", "-e", definition(task)], files);
      return [...faults, isDefined ? null : `${program} has no task ${task} here.`];
    }
    const isUsed =
      program.includes("/") || EVERYWHERE.includes(program) || this.isRun(program) || (await this.mentions(program));
    return [...faults, isUsed ? null : `Nothing in the repository uses ${program}.`];
  }

  private async pathFault(word: string): Promise<string | null> {
    const path = word.replace(/^\.\/|(\/\.\.\.|:[:\d].*)$/g, "").replace(/\/$/, "");
    const isFile = USUAL_FILE.test(path) || this.extensions.has(posix.extname(path));
    const isPath = PATH.test(path) && /\w/.test(path) && (word.includes("/") || isFile);
    // A rule for one part of the repository may give a path from that part's folder.
    if (!isPath || this.tracked.some(pathMatcher([`**/${path}`]))) return null;

    const [top = ""] = path.split("/");
    const isInTrackedFolder = this.tracked.some((file) => file.startsWith(`${top}/`));
    // Docs may name a file that is long gone, so only an ignore file can vouch for one that a build makes. Elsewhere
    // the word may be no path at all, but an import or a media type.
    const isKnown = isInTrackedFolder
      ? await this.mentions(posix.basename(path), ["*.gitignore"])
      : await this.mentions(path);
    return isKnown ? null : `There is no ${word}.`;
  }

  /** Whether Harness itself runs these words, in setup or CI. */
  private isRun(words: string): boolean {
    const own = invocationsIn([this.commands.setup, this.commands.ci].join("\n"));
    return own.some((command) => ` ${command.join(" ")} `.includes(` ${words} `));
  }

  private mentions(word: string, files: string[] = []): Promise<boolean> {
    return this.grep(["-F", "-w", "-e", word], files);
  }

  private async grep(pattern: string[], files: string[]): Promise<boolean> {
    return (await this.git.attempt(["grep", "-q", "-I", ...pattern, this.commit, "--", ...files])).code === 0;
  }
}
