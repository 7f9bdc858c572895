import { spawn } from "node:child_process";
import { devNull } from "node:os";
import type { Readable } from "node:stream";

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  signal?: AbortSignal;
}

export interface GitResult {
  code: number | null;
  stdout: Buffer;
  stderr: string;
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
].flatMap((setting) => ["-c", setting]);

/** `buffer` of node:stream/consumers goes through a Blob, which shows over thousands of calls. */
async function bytesOf(stream: Readable): Promise<Buffer> {
  return Buffer.concat(await stream.toArray());
}

/** The one way that Harness calls git: argument arrays, on one git directory, with hooks off. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;
  private readonly trees = new Map<string, string>();

  constructor(
    readonly dir: string,
    env: NodeJS.ProcessEnv = process.env,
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

  /** Resolves whatever the exit code. */
  async attempt(args: string[], { input, env, cwd = this.dir, signal }: GitOptions = {}): Promise<GitResult> {
    const child = spawn("git", [...SAFE_SETTINGS, ...args], { env: { ...this.env, ...env }, cwd, signal });
    // Git may exit without reading its input; the exit code tells what went wrong.
    child.stdin.on("error", () => {}).end(input);
    const exit = new Promise<number | null>((resolve, reject) => child.on("error", reject).on("close", resolve));
    const [code, stdout, stderr] = await Promise.all([exit, bytesOf(child.stdout), bytesOf(child.stderr)]);
    return { code, stdout, stderr: stderr.toString() };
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

  /** The object that a revision names, or null. */
  async resolve(revision: string): Promise<string | null> {
    const { code, stdout } = await this.attempt(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]);
    return code === 0 ? stdout.toString().trim() : null;
  }

  /** Whether a commit, given by its id, is here. Its tree is remembered, since a commit never changes. */
  async has(commit: string): Promise<boolean> {
    const tree = this.trees.get(commit) ?? (await this.resolve(`${commit}^{tree}`));
    if (tree !== null) this.trees.set(commit, tree);
    return tree !== null;
  }

  async treeOf(commit: string): Promise<string> {
    const tree = (await this.has(commit)) ? this.trees.get(commit) : undefined;
    if (tree === undefined) throw new Error(`The repository has no commit ${commit}`);
    return tree;
  }

  /** A file's bytes in a commit or tree, or null when it has no such file. */
  async readFile(treeish: string, path: string): Promise<Buffer | null> {
    const { code, stdout } = await this.attempt(["cat-file", "blob", `${treeish}:${path}`]);
    return code === 0 ? stdout : null;
  }

  listFiles(treeish: string): Promise<string[]> {
    return this.fields(["ls-tree", "-r", "-z", "--name-only", "--full-tree", treeish]);
  }
}
