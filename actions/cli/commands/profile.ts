import type { Command } from "commander";

export function addProfile(_harness: Command, _packageRoot: string): void {}
