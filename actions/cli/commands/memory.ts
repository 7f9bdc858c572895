import type { Command } from "commander";

export function addMemory(_harness: Command, _packageRoot: string): void {}
