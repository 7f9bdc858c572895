import type { z } from "zod";
import type { Message, Reply } from "../model/chat.js";
import type { CheckResult } from "../run/schema.js";
import { readCalls, type Call, type OfferedTool } from "./calls.js";
import type { AgentContext, Outcome } from "./context.js";
import { MessageHistory } from "./history.js";
import { promptText } from "./prompt-text.js";
import { ToolError, toolSchema, type Tool } from "./tools/tool.js";
import { bounded, createTools } from "./tools/toolbox.js";

/** The call that ends a role's conversation. */
interface Submission<T> {
  name: string;
  description: string;
  schema: z.ZodType<T>;
  /** Why a well-formed submission goes back to the model, or null to take it. */
  objection(value: T): Promise<string | null> | string | null;
}

interface Decision<T> {
  answer: string;
  /** Null while the conversation goes on. */
  outcome: Outcome<T> | null;
}

const MAX_RETURNS = 3;

/** Takes a submission or sends it back, a bounded number of times for its form and again for its content. */
class SubmissionDesk<T> {
  private readonly returns = { malformed: 0, refused: 0 };

  constructor(private readonly submission: Submission<T>) {}

  /** `calls` are all the submit calls of one reply. */
  async decide(calls: [Call, ...Call[]], besideFailure: boolean): Promise<Decision<T>> {
    const [call] = calls;
    if (calls.some((other) => other.arguments !== call.arguments)) {
      return this.sendBack("malformed", "The reply held submissions that differ. Send exactly one.");
    }
    if (call.problem !== null) return this.sendBack("malformed", call.problem);
    if (besideFailure) {
      return this.sendBack("malformed", "Another call in this reply failed. Deal with it, then submit alone.");
    }
    const value = call.value as T;
    const objection = await this.submission.objection(value);
    if (objection !== null) return this.sendBack("refused", objection);
    return { answer: "Received.", outcome: { kind: "submitted", value } };
  }

  private sendBack(fault: "malformed" | "refused", why: string): Decision<T> {
    const count = ++this.returns[fault];
    const reason = `${this.submission.name} was ${fault} ${count} times. The last time: ${why}`;
    return { answer: `INVALID_INPUT: ${why}`, outcome: count > MAX_RETURNS ? { kind: "stopped", reason } : null };
  }
}

export interface Brief<T> {
  opening: string;
  submission: Submission<T>;
  check?: () => Promise<CheckResult[]>;
}

interface Turn {
  reply: Reply;
  calls: Call[];
}

interface Answer {
  result: string;
  ok: boolean;
}

/** One role's exchange with its model: it reads each reply, and answers every call in it. */
export class Conversation<T> {
  private readonly tools: Tool[];
  private readonly offered: OfferedTool[];
  private readonly history: MessageHistory;
  private readonly desk: SubmissionDesk<T>;

  constructor(
    private readonly context: AgentContext,
    private readonly brief: Brief<T>,
  ) {
    const { definition, workbench, config, signal, observer, secrets } = context;
    const own = createTools(definition.tools, {
      workbench,
      permissions: definition.permissions,
      commandTimeoutMs: config.agents.executor.command_timeout_ms,
      fetchHosts: config.fetch.hosts,
      signal,
      check: brief.check,
      onNote: (text, open) => {
        this.history.remember(`Your note: ${text}`);
        observer.record({ type: "note", text: secrets.redact(text), open });
      },
      onWrite: (path) => {
        this.history.remember(`You changed ${path}`);
        observer.record({ type: "wrote", path });
      },
    });
    this.tools = [...own, ...context.extraTools.map(bounded)];
    this.offered = [...this.tools, brief.submission].map((tool) => ({ parameters: toolSchema(tool.schema), ...tool }));
    const specs = this.offered.map(({ name, description, parameters }) => ({ name, description, parameters }));
    this.history = new MessageHistory(context, specs, brief.opening);
    this.desk = new SubmissionDesk(brief.submission);
  }

  async next(): Promise<Turn> {
    const reply = await this.history.nextReply();
    return { reply, calls: readCalls(reply, this.offered) };
  }

  /** Runs the calls in order, any submission last. The notices follow the last answer. */
  async answer({ reply, calls }: Turn, notices: string[]): Promise<Outcome<T> | null> {
    const results = new Map<Call, string>();
    const [submit, ...copies] = calls.filter((call) => call.name === this.brief.submission.name);
    let failed = false;
    for (const call of calls.filter((call) => call.name !== this.brief.submission.name)) {
      const answer = await this.run(call);
      failed ||= !answer.ok;
      results.set(call, this.publish(call, answer));
    }
    if (submit) {
      const { answer, outcome } = await this.desk.decide([submit, ...copies], failed);
      const ok = outcome?.kind === "submitted";
      for (const call of [submit, ...copies]) results.set(call, this.publish(call, { result: answer, ok }));
      if (outcome) return outcome;
    }

    const toolCalls = calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
    const answers = calls.map((call): Message => {
      const content = [results.get(call), ...(call === calls.at(-1) ? notices : [])].join("\n\n");
      return { role: "tool", callId: call.id, content };
    });
    if (calls.length === 0) answers.push({ role: "user", content: notices.join("\n\n") });
    this.history.add([
      { role: "assistant", content: reply.content, reasoning: reply.reasoning, toolCalls },
      ...answers,
    ]);
    return null;
  }

  private async run(call: Call): Promise<Answer> {
    this.context.signal.throwIfAborted();
    if (call.problem !== null) return { result: `INVALID_INPUT: ${call.problem}`, ok: false };
    try {
      return { result: await this.tools.find(({ name }) => name === call.name)!.run(call.value), ok: true };
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      return { result: `${error.code}: ${error.message}`, ok: false };
    }
  }

  /** Tells the observer of an answer, and gives the text that the model may see. */
  private publish(call: Call, answer: Answer): string {
    const { observer, secrets } = this.context;
    const result = promptText({ exact: secrets.redact(answer.result) });
    if (call.problem !== null) observer.record({ type: "protocol_error", detail: `${call.name}: ${result}` });
    observer.record({
      type: "tool",
      name: call.name,
      arguments: secrets.redact(call.arguments),
      result,
      ok: answer.ok,
    });
    observer.progress();
    return result;
  }
}
