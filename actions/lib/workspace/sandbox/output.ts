const HEAD_LENGTH = 10_000;
const TAIL_LENGTH = 20_000;

/** The head and the tail of a stream of any length, in bounded memory. */
export class Output {
  private head = "";
  private tail = "";
  private length = 0;

  add(text: string): void {
    const room = HEAD_LENGTH - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-TAIL_LENGTH);
    this.length += text.length;
  }

  text(): string {
    if (this.length <= HEAD_LENGTH + TAIL_LENGTH) return this.head + this.tail;
    const head = this.head.replace(/\p{Surrogate}$/u, "");
    const tail = this.tail.replace(/^\p{Surrogate}/u, "");
    return `${head}\n[… ${this.length - head.length - tail.length} characters cut …]\n${tail}`;
  }
}
