import { posix } from "node:path";

export interface Word {
  /** Without its quotes. An expansion stays as it was written. */
  value: string;
  /** False when the value depends on what happens at run time. */
  known: boolean;
}

/** The commands or script that a wrapper such as `env` or `bash -c` starts. */
interface Wrapped {
  commands?: Word[][];
  script?: Word;
  /** The command does nothing but start these, so it needs no rule of its own. */
  transparent?: boolean;
}

interface Launcher {
  /** Its options that take a value. */
  valued?: string;
  /** How many words stand between its options and the command. */
  operands?: number;
  /** It has effects beyond starting the command. */
  opaque?: boolean;
}

export const UNKNOWN: Word = { value: "…", known: false };

const SHELLS = ["sh", "bash", "dash", "zsh", "ksh"];

const LAUNCHERS = new Map<string, Launcher>([
  ["builtin", {}],
  ["command", {}],
  ["doas", { valued: "-u -C", opaque: true }],
  ["env", { valued: "-u -C -S --unset --chdir --split-string" }],
  ["exec", { valued: "-a" }],
  ["nice", { valued: "-n --adjustment" }],
  ["nohup", {}],
  ["setsid", {}],
  ["stdbuf", { valued: "-i -o -e --input --output --error" }],
  ["sudo", { valued: "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", opaque: true }],
  ["time", { valued: "-f -o --format --output", opaque: true }],
  ["timeout", { valued: "-k -s --kill-after --signal", operands: 1 }],
  ["xargs", { valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars" }],
]);

export function programOf(words: Word[]): string | undefined {
  return words[0]?.known ? posix.basename(words[0].value) : undefined;
}

export function unwrap(words: Word[], stdin: Word | undefined): Wrapped {
  const program = programOf(words) ?? "";
  const args = words.slice(1);
  if (SHELLS.includes(program)) return unwrapShell(args, stdin);
  if (program === "eval") return { script: joined(readOptions(args).rest), transparent: true };
  if (program === "trap") return { script: readOptions(args).rest[0] };
  if (program === "find") return { commands: findActions(args) };
  const launcher = LAUNCHERS.get(program);
  return launcher ? unwrapLauncher(program, args, launcher) : {};
}

function unwrapShell(args: Word[], stdin: Word | undefined): Wrapped {
  const { options, rest } = readOptions(args, "-o -O --rcfile --init-file");
  if (options.has("-c")) return { script: rest[0], transparent: !options.has("-i") };
  const readsStdin = rest.length === 0 || options.has("-s");
  return readsStdin ? { script: stdin } : {};
}

function unwrapLauncher(program: string, args: Word[], { valued, operands = 0, opaque }: Launcher): Wrapped {
  const { options, rest } = readOptions(args, valued);
  if (program === "command" && (options.has("-v") || options.has("-V"))) return {};
  const split = options.get("-S") ?? options.get("--split-string");
  if (program === "env" && split) return { script: joined([{ ...split, known: false }, ...rest]) };

  const start = rest.findIndex((word, index) => index >= operands && !/^\w+=/.test(word.value));
  if (start === -1) return {};
  const command = rest.slice(start);
  const transparent = !opaque && args.slice(0, -command.length).every((word) => word.known);
  if (program === "xargs") {
    return { commands: [[...withPlaceholder(command, options.get("-I")?.value), UNKNOWN]], transparent };
  }
  const folder = program === "env" && (options.get("-C") ?? options.get("--chdir"));
  return { commands: folder ? [[literal("cd"), folder], command] : [command], transparent };
}

function findActions(args: Word[]): Word[][] {
  return args.flatMap(({ value }, index) => {
    if (value === "-delete") return [[literal("rm"), UNKNOWN]];
    if (!/^-(exec|ok)(dir)?$/.test(value)) return [];
    const rest = args.slice(index + 1);
    const end = rest.findIndex((word) => word.value === ";" || word.value === "+");
    return [withPlaceholder(end === -1 ? rest : rest.slice(0, end))];
  });
}

/** Reads leading options as getopt does: `-0n1`, `-n 1`, `--max-args=1`. */
function readOptions(args: Word[], valued = ""): { options: Map<string, Word>; rest: Word[] } {
  const takesValue = (name: string) => valued.split(" ").includes(name);
  const options = new Map<string, Word>();
  const rest = [...args];
  while (rest[0] && /^[-+]/.test(rest[0].value)) {
    const { value, known } = rest.shift()!;
    if (value === "--") break;
    const isLong = value.startsWith("--");
    const names = isLong ? value.split("=", 1) : [...value.slice(1)].map((letter) => `-${letter}`);
    for (const [index, name] of names.entries()) {
      if (takesValue(name)) {
        const attached = value.slice(isLong ? name.length + 1 : index + 2);
        options.set(name, attached ? { value: attached, known } : (rest.shift() ?? UNKNOWN));
        break;
      }
      options.set(name, literal(""));
    }
  }
  return { options, rest };
}

function withPlaceholder(words: Word[], placeholder = "{}"): Word[] {
  return words.map((word) => (word.value.includes(placeholder) ? { ...word, known: false } : word));
}

function joined(words: Word[]): Word {
  return { value: words.map((word) => word.value).join(" "), known: words.every((word) => word.known) };
}

function literal(value: string): Word {
  return { value, known: true };
}
