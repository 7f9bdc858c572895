import { randomUUID } from "node:crypto";
import { Output } from "./output.js";

const STATUS_LENGTH = 3;

/** One command's exchange with the supervisor, which puts a mark before its output, and a mark and its status after. */
export class Exchange {
  readonly request: string;
  /** Until then, the command has not run. */
  begun = false;
  exitCode: number | null = null;
  private readonly first = randomUUID();
  private readonly last = randomUUID();
  private readonly output = new Output();
  /** The end of what was heard, which may be the start of a mark. */
  private held = "";

  constructor(command: string) {
    const fields = [this.first, this.last, command.replaceAll("\0", "")];
    this.request = `${fields.join("\0")}\0`;
  }

  hear(text: string): void {
    this.held += text;
    if (!this.begun && this.held.includes(this.first)) {
      this.begun = true;
      this.held = this.held.slice(this.held.indexOf(this.first) + this.first.length);
    }
    const endingLength = this.last.length + STATUS_LENGTH;
    const end = this.held.length - endingLength;
    if (end < 0) return;
    this.output.add(this.held.slice(0, end));
    this.held = this.held.slice(end);
    if (!this.held.startsWith(this.last)) return;
    this.exitCode = Number(this.held.slice(this.last.length));
    this.held = "";
  }

  /** All the output, when no more will come. */
  close(): string {
    this.output.add(this.held);
    return this.output.text();
  }
}
