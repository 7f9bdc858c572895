import type { Command } from "commander";

export function addMemorySearch(_memory: Command, _packageRoot: string): void {}
