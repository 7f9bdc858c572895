import type { Command } from "commander";

export function addLearn(_harness: Command, _packageRoot: string): void {}
