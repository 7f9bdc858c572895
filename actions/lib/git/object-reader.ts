import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import type { Socket } from "node:net";
import pLimit from "p-limit";

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

const IDLE_MS = 2000;
/**
 * The first line of an answer. The forms without an id report a link that leads to nothing in the commit, and their
 * content is a path.
 */
const HEADER = /^(?:([0-9a-f]+) (blob|tree|commit|tag)|symlink|dangling|loop|notdir) (\d+)$/;

const idleReaders = new Set<ObjectReader>();
process.on("beforeExit", () => idleReaders.forEach((reader) => reader.close()));

/** Reads git's next answer: the object, null when there is no such object, or undefined when git exits first. */
function nextAnswer(child: Child): Promise<GitObject | null | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let received = 0;
    let needed = 0;

    function settle(answer?: GitObject | null) {
      child.off("close", onClose).off("error", reject).stdout.off("data", onData);
      resolve(answer);
    }
    function onData(chunk: Buffer) {
      chunks.push(chunk);
      received += chunk.length;
      if (received < needed) return;
      const bytes = Buffer.concat(chunks);
      const start = bytes.indexOf("\n") + 1;
      if (start === 0) return;
      const [, id, type, size] = HEADER.exec(bytes.toString("latin1", 0, start - 1)) ?? [];
      if (size === undefined) return settle(null);
      needed = start + Number(size) + 1;
      if (received >= needed) settle(id && type ? { id, type, content: bytes.subarray(start, needed - 1) } : null);
    }
    const onClose = () => settle();
    child.on("close", onClose).on("error", reject).stdout.on("data", onData);
  });
}

/** Reads objects through one `git cat-file --batch`, because starting git costs far more than a read does. */
export class ObjectReader {
  private child: Child | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly start: (args: string[]) => Child) {}

  /** `name` is a revision on one line. It is asked for again if git was killed while idle, as by Ctrl-C. */
  read(name: string): Promise<GitObject | null> {
    return this.oneAtATime(async () => {
      const answer = await this.ask(name);
      return answer === undefined ? ((await this.ask(name)) ?? null) : answer;
    });
  }

  /** Ends the git process, and keeps Node running until it has exited. */
  close(): void {
    this.setBusy(true);
    this.child?.stdin.end();
    this.child = undefined;
  }

  private async ask(name: string): Promise<GitObject | null | undefined> {
    const child = (this.child ??= this.open());
    this.setBusy(true);
    const answer = nextAnswer(child);
    child.stdin.write(`${name}\n`);
    try {
      return await answer;
    } finally {
      this.setBusy(false);
    }
  }

  private open(): Child {
    const child = this.start(["cat-file", "--batch", "--follow-symlinks"]);
    const forget = () => {
      if (this.child === child) this.child = undefined;
    };
    child.stdin.on("error", () => {});
    child.stderr.resume();
    return child.on("close", forget).on("error", forget);
  }

  /** An idle git process does not keep Node running, and is closed after a while. */
  private setBusy(isBusy: boolean): void {
    clearTimeout(this.timer);
    idleReaders.delete(this);
    const { child } = this;
    if (!child) return;
    for (const handle of [child, child.stdout as Socket, child.stderr as Socket]) handle[isBusy ? "ref" : "unref"]();
    if (isBusy) return;
    idleReaders.add(this);
    this.timer = setTimeout(() => this.close(), IDLE_MS).unref();
  }
}
