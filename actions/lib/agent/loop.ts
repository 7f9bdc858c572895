import type { z } from "zod";
import type { Image, Message, Reply, ToolCall, ToolSpec } from "../model/chat.js";
import type { CheckResult } from "../run/schema.js";
import { nudge, readCalls, type Call, type OfferedTool } from "./calls.js";
import type { AgentContext, AgentOutcome } from "./context.js";
import { MessageHistory } from "./history.js";
import { withImages, type Opening } from "./opening-images.js";
import { promptText } from "./prompt-text.js";
import { isBadNews } from "./tools/commands.js";
import { ToolError, toolSchema, type Tool } from "./tools/tool.js";
import { bounded, createTools } from "./tools/toolbox.js";

const MAX_NUDGES_IN_A_ROW = 3;
const WARN_AT_REPEAT = 3;
const WARN_AT_CALLS_LEFT = 5;

/** What a role is asked to do, and how it hands in the result. */
interface Goal<T> extends Opening {
  /** The tool whose call ends the conversation. */
  submission: {
    name: string;
    description: string;
    schema: z.ZodType<T>;
    /** Why a well-formed submission goes back to the model, or null to accept it. */
    objection(value: T): Promise<string | null> | string | null;
  };
  /** Runs the task's acceptance commands, for the `check` tool. */
  check?: () => Promise<CheckResult[]>;
  /** Asked before each model call. False stops the conversation. */
  mayGoOn?: () => boolean;
}

/** The agent loop: ask the model, run its tool calls, and repeat until it submits, is stuck or has no calls left. */
export async function runLoop<T>(context: AgentContext, goal: Goal<T>): Promise<AgentOutcome<T>> {
  const { role } = context.definition;
  const submit = goal.submission.name;
  const maxCalls = context.config.agents[role].max_calls;
  const stopped = (why: string): AgentOutcome<T> => ({ kind: "stopped", reason: `The ${role} ${why}.` });
  const { opening, images } = await withImages(context, goal);
  const conversation = new Conversation(context, { ...goal, opening }, images);
  const detector = new StuckDetector(submit, context.observer);

  for (let callsLeft = maxCalls - 1; callsLeft >= 0; callsLeft--) {
    if (goal.mayGoOn?.() === false) return stopped(`gave no further ${submit}`);
    const turn = await conversation.askModel();

    const { stuck, warnings = [] } = detector.check(turn);
    if (stuck) return stopped(stuck);
    if (callsLeft <= WARN_AT_CALLS_LEFT) warnings.push(`Warning: replies left: ${callsLeft}. Finish with ${submit}.`);

    const outcome = await conversation.runCalls(turn, warnings);
    if (outcome) return outcome;
  }
  return stopped(`used all ${maxCalls} model calls (agents.${role}.max_calls) without a valid ${submit}`);
}

interface Turn {
  reply: Reply;
  calls: Call[];
}

interface CallResult {
  text: string;
  ok: boolean;
  images?: Image[];
  /** The model must see this result before a submission in the same reply can stand. */
  hasBadNews?: boolean;
}

/** `outcome` is set when the submission ends the conversation. */
type SubmitResult<T> = CallResult & { outcome?: AgentOutcome<T> };

/** How often a submission may be sent back for its form, and as often again for its content. */
const MAX_SENT_BACK = 3;

/** One role's exchange with its model. It holds the tools and the messages, and answers every call in a reply. */
class Conversation<T> {
  private readonly tools: Tool[];
  private readonly offered: OfferedTool[];
  private readonly specs: ToolSpec[];
  private readonly history: MessageHistory;
  private readonly sentBack = { malformed: 0, refused: 0 };
  /** What the running tool has shown. */
  private readonly shown: Image[] = [];

  constructor(
    private readonly context: AgentContext,
    private readonly goal: Goal<T>,
    images: Image[],
  ) {
    const { definition, workbench, config, signal, observer, secrets } = context;
    const builtIn = createTools(definition.tools, {
      workbench,
      permissions: definition.permissions,
      commandTimeoutMs: config.agents.executor.command_timeout_ms,
      hasNetwork: config.sandbox.network,
      fetchHosts: config.fetch.hosts,
      signal,
      smallModel: definition.smallModel,
      check: goal.check,
      showImage: context.model.seesImages ? (image) => this.shown.push(image) : undefined,
      onNote: (text, open) => {
        this.history.remember(`Your note: ${text}`);
        observer.record({ type: "note", text: secrets.redact(text), open });
      },
      onWrite: (path) => {
        this.history.remember(`You changed ${path}`);
        observer.record({ type: "wrote", path });
      },
    });
    this.tools = [...builtIn, ...context.extraTools.map(bounded)];
    this.offered = [...this.tools, goal.submission].map((tool) => ({ parameters: toolSchema(tool.schema), ...tool }));
    this.specs = this.offered.map(({ name, description, parameters }) => ({ name, description, parameters }));
    this.history = new MessageHistory(context, this.specs, goal.opening, images);
  }

  async askModel(): Promise<Turn> {
    const { model, observer, signal } = this.context;
    for (;;) {
      const messages = this.history.messages();
      signal.throwIfAborted();
      observer.beforeCall();
      const reply = await model.chat({ messages, tools: this.specs, signal, onProgress: () => observer.progress() });
      if (reply.kind === "reply") {
        observer.record({ type: "reply", reply });
        observer.progress();
        return { reply, calls: readCalls(reply, this.offered) };
      }
      this.history.halve();
    }
  }

  /** Runs the calls in order, but any submission last. Returns null while the conversation goes on. */
  async runCalls(turn: Turn, warnings: string[]): Promise<AgentOutcome<T> | null> {
    const isSubmit = (call: Call) => call.name === this.goal.submission.name;
    const results = new Map<Call, CallResult>();
    let anyFailed = false;
    for (const call of turn.calls.filter((call) => !isSubmit(call))) {
      const result = await this.runTool(call);
      anyFailed ||= !result.ok || Boolean(result.hasBadNews);
      results.set(call, this.record(call, result));
    }
    const submits = turn.calls.filter(isSubmit);
    if (submits.length > 0) {
      const result = await this.submit(submits, anyFailed);
      for (const call of submits) results.set(call, this.record(call, result));
      if (result.outcome) return result.outcome;
    }
    this.history.add(messagesOf(turn, results, warnings));
    return null;
  }

  private async runTool(call: Call): Promise<CallResult> {
    this.context.signal.throwIfAborted();
    this.context.observer.beforeTool?.();
    if (call.problem !== null) return { text: `INVALID_INPUT: ${call.problem}`, ok: false };
    try {
      const text = await this.tools.find(({ name }) => name === call.name)!.run(call.value);
      return { text, ok: true, images: this.shown.splice(0), hasBadNews: isBadNews(call.name, text) };
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      return { text: `${error.code}: ${error.message}`, ok: false };
    }
  }

  /** Accepts the submission or sends it back. Identical submissions in one reply count as one. */
  private async submit(calls: Call[], otherCallFailed: boolean): Promise<SubmitResult<T>> {
    const call = calls[0]!;
    if (calls.some((other) => other.arguments !== call.arguments)) {
      return this.sendBack("malformed", "The reply held submissions that differ. Send exactly one.");
    }
    if (call.problem !== null) return this.sendBack("malformed", call.problem);
    if (otherCallFailed) {
      return this.sendBack(
        "malformed",
        "Another call in this reply failed or warned. See its result, then submit again.",
      );
    }
    const value = call.value as T;
    const objection = await this.goal.submission.objection(value);
    if (objection !== null) return this.sendBack("refused", objection);
    return { text: "Received.", ok: true, outcome: { kind: "submitted", value } };
  }

  private sendBack(fault: "malformed" | "refused", why: string): SubmitResult<T> {
    const count = ++this.sentBack[fault];
    const reason = `${this.goal.submission.name} was ${fault} ${count} times. The last time: ${why}`;
    const result = { text: `INVALID_INPUT: ${why}`, ok: false };
    return count > MAX_SENT_BACK ? { ...result, outcome: { kind: "stopped", reason } } : result;
  }

  /** Tells the observer about a call. Returns its result as the model may see it, with secrets redacted. */
  private record(call: Call, { text, ok, images }: CallResult): CallResult {
    const { observer, secrets } = this.context;
    const result = promptText({ exact: secrets.redact(text) });
    if (call.problem !== null) observer.record({ type: "protocol_error", detail: `${call.name}: ${result}` });
    observer.record({ type: "tool", name: call.name, arguments: secrets.redact(call.arguments), result, ok });
    observer.progress();
    return { text: result, ok, images };
  }
}

/** The reply, then each call's result. The warnings follow the last result, or stand alone if there was no call. */
function messagesOf({ reply, calls }: Turn, results: Map<Call, CallResult>, warnings: string[]): Message[] {
  const toolCalls = calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
  const answers = calls.map((call): Message => {
    const { text, images = [] } = results.get(call)!;
    const content = [text, ...(call === calls.at(-1) ? warnings : [])].join("\n\n");
    return { role: "tool", callId: call.id, content, ...(images.length > 0 && { images }) };
  });
  if (calls.length === 0) answers.push({ role: "user", content: warnings.join("\n\n") });
  return [
    { role: "assistant", content: reply.content, reasoning: reply.reasoning, toolCalls, echo: reply.echo },
    ...answers,
  ];
}

/** Notices a model that makes no tool calls, or the same call again and again. It warns first, and then gives up. */
class StuckDetector {
  private nudges = 0;
  private readonly seen = new Set<string>();
  private readonly repeats = new Map<string, number>();

  constructor(
    private readonly submit: string,
    private readonly observer: AgentContext["observer"],
  ) {}

  check({ reply, calls }: Turn): { stuck?: string; warnings?: string[] } {
    if (calls.length === 0) {
      const detail = nudge(reply, this.submit);
      this.observer.record({ type: "protocol_error", detail });
      if (++this.nudges <= MAX_NUDGES_IN_A_ROW) return { warnings: [detail] };
      return { stuck: `replied ${this.nudges} times in a row without a tool call` };
    }
    this.nudges = 0;

    const count = calls.some(({ name }) => name === this.submit) ? 0 : this.countRepeats(calls);
    if (count < WARN_AT_REPEAT) return {};
    if (count > WARN_AT_REPEAT) return { stuck: `repeated the same call ${count} times, in spite of a warning` };
    const advice = `Once more ends the round: try another way, or ${this.submit}.`;
    return { warnings: [`Warning: you have repeated the same call. ${advice}`] };
  }

  /** How often the most repeated of these calls was made since the model last tried something new, such as an edit. */
  private countRepeats(calls: readonly ToolCall[]): number {
    const keys = [...new Set(calls.map((call) => `${call.name} ${call.arguments}`))];
    if (keys.some((key) => !this.seen.has(key))) this.repeats.clear();
    for (const key of keys) {
      this.seen.add(key);
      this.repeats.set(key, (this.repeats.get(key) ?? 0) + 1);
    }
    return Math.max(...keys.map((key) => this.repeats.get(key)!));
  }
}
