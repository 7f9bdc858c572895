import type { AgentEvent } from "../agent/context.js";
import type { Secrets } from "../base/secrets.js";
import { clip } from "../base/text.js";
import { countConversation } from "../run/metrics.js";
import type { Role } from "../run/protocol.js";
import { SCHEMA_VERSION, type Run } from "../run/schema.js";
import {
  boundErrors,
  boundEvent,
  boundEvents,
  FULL_TRACES,
  tracePath,
  traceSchema,
  type Steer,
  type Trace,
  type TraceEvent,
} from "../run/trace.js";
import type { StateDraft } from "../state/draft.js";
import type { RunWriter } from "./run-writer.js";

const LONGEST_SUMMARY = 1000;

type EventText = Pick<TraceEvent, "type" | "text" | "tool" | "arguments" | "ok">;

function textsOf(event: AgentEvent): EventText[] {
  switch (event.type) {
    case "opening":
      return [
        { type: "system", text: event.system },
        { type: "user", text: event.user },
      ];
    case "reply": {
      const { reasoning, content } = event.reply;
      const parts = [
        { type: "reasoning", text: reasoning },
        { type: "assistant", text: content },
      ];
      return parts.filter(({ text }) => text !== "");
    }
    case "tool":
      return [{ type: "tool", tool: event.name, arguments: event.arguments, ok: event.ok, text: event.result }];
    case "protocol_error":
      return [{ type: "protocol_error", text: event.detail }];
    case "compacted":
      return [{ type: "compacted", text: `${event.droppedMessages} older messages were dropped.` }];
    default:
      return [];
  }
}

/** Rounds before the last 20 keep their summary and their errors. */
async function abridgeOldest(run: Run, draft: StateDraft): Promise<void> {
  for (const sequence of run.full_traces.splice(0, Math.max(0, run.full_traces.length - FULL_TRACES))) {
    const path = tracePath(run.issue_id, sequence);
    const trace = await draft.document(path, traceSchema).catch(() => null);
    if (trace) draft.putDocument(path, { ...trace, events: null });
  }
}

/** Lets the run's memory follow a conversation. */
export interface ConversationListener {
  /** `contextUse` is the fullest prompt so far, as a share of the longest that the model takes. */
  onEvent(event: AgentEvent, contextUse: number): void;
  finish(): void;
}

/** What a conversation is for. */
export interface ConversationInfo {
  role: Role;
  purpose: string;
  taskId?: string;
  /** It runs on `agents.executor.escalate`. */
  escalated?: boolean;
  /** What its worktree starts as. */
  commit: string;
}

/** Records one conversation, under one id. The trace is stored with the next save. */
export class Tracer {
  readonly id: string;
  private readonly startedAt = new Date();
  private readonly events: TraceEvent[] = [];
  private readonly seen = { calls: 0, protocolErrors: 0, contextUse: 0 };
  private readonly models = new Set<string>();
  private trace: Trace | null = null;

  constructor(
    private readonly writer: RunWriter,
    private readonly secrets: Secrets,
    private readonly listener: ConversationListener,
    readonly info: ConversationInfo,
    private readonly sequence: number,
  ) {
    this.id = `${writer.run.trace_id}-${sequence}`;
  }

  get elapsedMs(): number {
    return Math.max(0, Date.now() - this.startedAt.getTime());
  }

  /** `promptTokens` is the longest prompt that the model takes. */
  record(event: AgentEvent, promptTokens: number): void {
    if (event.type === "protocol_error") this.seen.protocolErrors += 1;
    if (event.type === "reply") {
      this.seen.calls += 1;
      this.models.add(event.reply.model);
      this.seen.contextUse = Math.max(this.seen.contextUse, event.reply.spend.prompt_tokens / promptTokens);
    }
    this.listener.onEvent(event, this.seen.contextUse);
    const at = new Date().toISOString();
    // Redacted before it is cut, so that no half of a secret is left.
    for (const text of textsOf(event)) this.events.push(boundEvent({ at, ...this.secrets.redactAll(text) }));
  }

  end(result: string, summary: string, errors: string[] = []): void {
    const { run } = this.writer;
    const { role, purpose, taskId = null, commit, escalated } = this.info;
    this.listener.finish();
    const failures = this.events.filter(({ type, ok }) => type === "protocol_error" || ok === false);
    const trace: Trace = {
      schema_version: SCHEMA_VERSION,
      trace_id: this.id,
      issue_id: run.issue_id,
      sequence: this.sequence,
      role,
      schedule: { purpose, task_id: taskId, commit, attempt: run.attempt, escalated },
      started_at: this.startedAt.toISOString(),
      finished_at: new Date().toISOString(),
      model_calls: this.seen.calls,
      models: [...this.models],
      result,
      summary: clip(this.secrets.redact(summary), LONGEST_SUMMARY),
      errors: boundErrors([
        ...failures.map(({ tool, text }) => (tool ? `${tool}: ${text}` : text)),
        ...this.secrets.redactAll(errors),
      ]),
      events: boundEvents(this.events),
    };
    const seen = { ...this.seen, ms: this.elapsedMs };
    this.trace = trace;
    this.writer.withNextSave(async (saved, draft) => {
      countConversation(saved.metrics, seen);
      saved.trace_count = Math.max(saved.trace_count, this.sequence);
      saved.full_traces.push(this.sequence);
      draft.putDocument(tracePath(saved.issue_id, this.sequence), trace);
      await abridgeOldest(saved, draft);
    });
  }

  /** Adds Harness's own verdict on the round to its trace, inside the save that records that verdict. */
  judge(run: Run, draft: StateDraft, result: string, rejection: string | null, steers: Steer[]): void {
    if (this.trace === null) return;
    const errors = boundErrors([...this.trace.errors, ...(rejection ? [this.secrets.redact(rejection)] : [])]);
    const events = run.full_traces.includes(this.sequence) ? this.trace.events : null;
    const steering = steers.length > 0 ? this.secrets.redactAll(steers) : undefined;
    draft.putDocument(tracePath(run.issue_id, this.sequence), { ...this.trace, result, errors, steering, events });
  }
}
