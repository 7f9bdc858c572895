import type { Block } from "./document.js";
import { cellCode, fenced, isLong } from "./escape.js";

/** Prints each command of a page whole. One that is too long for a table's cell gets a number, and a block below. */
export class CommandBlocks {
  private readonly numbers = new Map<string, number>();
  private printed = 0;

  cell(command: string): string {
    if (!isLong(command)) return cellCode(command);
    if (!this.numbers.has(command)) this.numbers.set(command, this.numbers.size + 1);
    return `_command ${this.numbers.get(command)}_`;
  }

  /** The blocks of the commands that have been given a number since the last call. */
  blocks(): Block {
    const fresh = [...this.numbers].slice(this.printed);
    this.printed = this.numbers.size;
    return { head: "", rows: fresh.map(([command, number]) => `\nCommand ${number}:\n\n${fenced(command, "sh")}`) };
  }
}
