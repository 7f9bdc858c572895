import type { Message, Reply } from "../model/chat.js";
import type { CheckResult } from "../run/schema.js";
import { readCalls, type Call, type OfferedTool } from "./calls.js";
import type { AgentContext, Outcome } from "./context.js";
import { promptText } from "./foreign-text.js";
import { History } from "./history.js";
import { SubmissionDesk, type Submission } from "./submission.js";
import { toolSchema } from "./tool-schema.js";
import { ToolError, type Tool } from "./tools/tool.js";
import { bounded, createTools } from "./tools/toolbox.js";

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
  private readonly history: History;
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
    this.history = new History(context, specs, brief.opening);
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
