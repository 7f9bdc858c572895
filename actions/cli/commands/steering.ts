import type { Command } from "commander";

export function addSteering(_harness: Command, _packageRoot: string): void {}
