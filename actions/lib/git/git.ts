import { spawn, type ChildProcess } from "node:child_process";
import { devNull } from "node:os";
import type { Readable } from "node:stream";
import { whileWaiting } from "../base/waits.js";
import { ObjectReader, type GitObject } from "./object-reader.js";
import type { Origin } from "./remote.js";
import { endsInSilence, TRACE_ENV } from "./transfer-limits.js";

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Config for this one command, each as `key=value`. */
  settings?: string[];
  signal?: AbortSignal;
  /**
   * After this long, git and its child processes are killed, and the exit code is null. With a timeout they run
   * detached, and so cannot prompt at the terminal.
   */
  timeoutMs?: number;
  /** It talks to a remote. If that falls silent, git is killed and the result is `NO_ANSWER`. */
  isTransfer?: boolean;
}

export interface GitResult {
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

export const NO_ANSWER: GitResult = { code: null, stdout: Buffer.alloc(0), stderr: "No answer came in time." };

interface TreeEntry {
  mode: string;
  type: string;
  id: string;
  path: string;
}

export class GitError extends Error {
  constructor(args: string[], result: GitResult) {
    super(`git ${args[0]} failed: ${result.stderr.trim()}`);
  }
}

/** Nothing that a repository holds may run in Harness's process, and git may start no work in the background. */
const SAFE_SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.quotePath=false",
  "gc.auto=0",
  "maintenance.auto=false",
];

const OBJECT_ID = /^[0-9a-f]{40,64}$/;
const NOT_ONE_LINE = /[\0\r\n]/;
const CACHE_SIZE = 8;

function remember<T>(cache: Map<string, T>, key: string, value: T): void {
  cache.set(key, value);
  for (const older of [...cache.keys()].slice(0, -CACHE_SIZE)) cache.delete(older);
}

function entryOf(line: string): TreeEntry {
  const [, mode = "", type = "", id = "", path = ""] = /^(\d+) (\w+) (\w+)\t(.*)/s.exec(line) ?? [];
  return { mode, type, id, path };
}

/**
 * `buffer` of node:stream/consumers does the same through a Blob, which is measurably slower over thousands of calls.
 */
function bytesOf(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  stream.on("data", (chunk: Buffer) => chunks.push(chunk));
  return new Promise((resolve, reject) => stream.on("error", reject).on("close", () => resolve(Buffer.concat(chunks))));
}

/** Git leaves its helpers, such as ssh, running when it is killed alone. */
function killProcessGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid);
  } catch {
    // They have all ended.
  }
}

/** The one way that Harness calls git: argument arrays, on one git directory, with hooks off. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;
  private readonly answers = new Map<string, Buffer>();
  private readonly listings = new Map<string, readonly TreeEntry[]>();
  private readonly reader = new ObjectReader((args) => this.start(args));

  constructor(
    readonly dir: string,
    env: NodeJS.ProcessEnv = process.env,
    /** Null for the user's own repository, whose config says where it comes from. */
    readonly origin: Origin | null = null,
  ) {
    this.env = {
      ...env,
      GIT_DIR: dir,
      GIT_WORK_TREE: undefined,
      GIT_INDEX_FILE: undefined,
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
    };
  }

  /** Runs git and returns its exit code. Unlike the methods below, it does not throw when the code is not 0. */
  async attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const child = this.start(args, options);
    // Git may exit without reading its input; the exit code tells what went wrong.
    child.stdin.on("error", () => {}).end(options.input);
    const exit = new Promise<number | null>((resolve, reject) => child.on("error", reject).on("close", resolve));
    const timer =
      options.timeoutMs === undefined ? undefined : setTimeout(() => killProcessGroup(child), options.timeoutMs);
    try {
      const ended = Promise.all([
        exit,
        bytesOf(child.stdout),
        bytesOf(child.stderr),
        options.isTransfer && endsInSilence(child),
      ]);
      const [code, stdout, stderr, wasSilent] = await whileWaiting(
        `git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))}`,
        ended,
      );
      return wasSilent ? NO_ANSWER : { code, stdout, stderr: stderr.toString() };
    } catch (error) {
      if (timer) killProcessGroup(child);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw new GitError(args, result);
    return result.stdout;
  }

  /** The output without its final newline. */
  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, "");
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").slice(0, -1);
  }

  /**
   * Runs a command whose output depends only on `objects`. When they are all ids, the output cannot change and is
   * cached.
   */
  async describe(args: string[], objects: string[]): Promise<string> {
    const key = [...args, ...objects].join(" ");
    const answer = this.answers.get(key) ?? (await this.bytes([...args, ...objects]));
    if (objects.every((name) => OBJECT_ID.test(name))) remember(this.answers, key, answer);
    return answer.toString();
  }

  /**
   * The object that a revision names, or null. The revision must be one line. In `commit:path`, links are followed
   * within the commit.
   */
  async object(revision: string): Promise<GitObject | null> {
    return NOT_ONE_LINE.test(revision) ? null : this.reader.read(revision);
  }

  /** The id of the object that a revision names, or null. */
  async resolve(revision: string): Promise<string | null> {
    return (await this.object(revision))?.id ?? null;
  }

  async has(commit: string): Promise<boolean> {
    return (await this.resolve(`${commit}^{tree}`)) !== null;
  }

  async treeOf(commit: string): Promise<string> {
    const tree = await this.resolve(`${commit}^{tree}`);
    if (tree === null) throw new Error(`The repository has no commit ${commit}`);
    return tree;
  }

  /** A file's bytes in a commit or tree, or null when it has no such file. */
  async readFile(treeish: string, path: string): Promise<Buffer | null> {
    if (NOT_ONE_LINE.test(path)) {
      const { code, stdout } = await this.attempt(["cat-file", "blob", `${treeish}:${path}`]);
      return code === 0 ? stdout : null;
    }
    const object = await this.object(`${treeish}:${path}`);
    return object?.type === "blob" ? object.content : null;
  }

  /** Every file, folder and submodule of a commit or tree. */
  async listTree(treeish: string): Promise<readonly TreeEntry[]> {
    const tree = await this.treeOf(treeish);
    const entries =
      this.listings.get(tree) ?? (await this.fields(["ls-tree", "-rtz", "--full-tree", tree])).map(entryOf);
    remember(this.listings, tree, entries);
    return entries;
  }

  async listFiles(treeish: string): Promise<string[]> {
    return (await this.listTree(treeish)).filter(({ type }) => type !== "tree").map(({ path }) => path);
  }

  private start(
    args: string[],
    { env, cwd = this.dir, settings = [], signal, timeoutMs, isTransfer }: GitOptions = {},
  ) {
    const config = [...SAFE_SETTINGS, ...settings].flatMap((setting) => ["-c", setting]);
    const detached = timeoutMs !== undefined;
    const stdio = Array<"pipe">(isTransfer ? 4 : 3).fill("pipe");
    const variables = { ...this.env, ...env, ...(isTransfer && TRACE_ENV) };
    return spawn("git", [...config, ...args], { env: variables, cwd, signal, detached, stdio });
  }
}
