import { z } from "zod";
import type { AgentContext, AgentEvent } from "../agent/context.js";
import { describeResult } from "../agent/tools/commands.js";
import { clip } from "../base/text.js";
import type { Checks } from "../evidence/checks.js";
import { baseOutput, whyBroken } from "../evidence/faulty-commands.js";
import type { Analysis, Experiment } from "../run/protocol.js";
import { parsed } from "./memory/record.js";

const MOST_EXPERIMENTS = 3;
const LONGEST_TEXT = 1500;
const runArguments = z.object({ command: z.string() });

/** Keeps what the analyst ran, from Harness's own record of it and never from the analyst's word. */
export class Reproduction {
  /** The reproduction as Harness ran it or, if the analyst gave none, its last few commands. */
  experiments: Experiment[] = [];
  private wasSentBack = false;
  private mayRun = false;

  constructor(
    private readonly checks: Checks,
    private readonly base: string,
    /** The base's setup, which runs beside the analyst. */
    private readonly setUp: Promise<void>,
  ) {}

  watch(context: AgentContext): AgentContext {
    this.mayRun = context.workbench.sandboxed && context.definition.permissions.unlisted !== "deny";
    const record = (event: AgentEvent) => {
      context.observer.record(event);
      if (event.type !== "tool" || event.name !== "run" || !event.ok) return;
      const command = parsed(event.arguments, runArguments)?.command;
      if (command && !/^git (status|diff|log|show|blame|grep|ls-files)\b/.test(command))
        this.keep(command, event.result);
    };
    const { openCopy } = context.workbench;
    const workbench = { ...context.workbench, openCopy: openCopy && (() => this.setUp.then(openCopy)) };
    return { ...context, workbench, observer: { ...context.observer, record } };
  }

  /** Runs the analyst's reproduction on a clean checkout. One that shows no bug goes back, once. */
  async judge({ reproduction, questions }: Analysis): Promise<string | null> {
    const command = reproduction.trim();
    if (command === "" || !this.mayRun) return null;
    const [setUp] = await Promise.allSettled([this.setUp]);
    if (setUp.status === "rejected") return null;
    const [result] = await this.checks.runCommands(this.base, [command], { baseline: true });
    if (!result) return null;
    const fault = result.passed ? "passes" : whyBroken(result) && `fails because ${whyBroken(result)}`;
    if (fault && questions.length === 0 && !this.wasSentBack) {
      this.wasSentBack = true;
      return `On a clean checkout, your reproduction ${fault}:\n${baseOutput(result)}\n\nCorrect it. If the bug does not happen here, ask.`;
    }
    if (!fault) this.experiments = [];
    this.keep(
      command,
      describeResult({ exitCode: result.exit_code, timedOut: result.timed_out, output: result.output }),
    );
    return null;
  }

  private keep(command: string, output: string): void {
    const experiment = { command: clip(command, LONGEST_TEXT), output: clip(output, LONGEST_TEXT) };
    const others = this.experiments.filter((other) => other.command !== experiment.command);
    this.experiments = [...others, experiment].slice(-MOST_EXPERIMENTS);
  }
}
