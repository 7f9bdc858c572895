import type { Secrets } from "../base/secrets.js";
import type { Config } from "../config/schema.js";
import type { ChatModel, Image, Reply } from "../model/chat.js";
import type { Workbench } from "../workspace/workbench.js";
import type { AgentDefinition } from "./definition.js";
import type { Tool } from "./tools/tool.js";

export type AgentEvent =
  | { type: "opening"; system: string; user: string }
  | { type: "reply"; reply: Reply }
  | { type: "tool"; name: string; arguments: string; result: string; ok: boolean }
  | { type: "note"; text: string; open: boolean }
  | { type: "wrote"; path: string }
  | { type: "protocol_error"; detail: string }
  | { type: "compacted"; droppedMessages: number };

interface AgentObserver {
  /** Called before each model call. It ends the conversation by throwing, for example when the budget is spent. */
  beforeCall(): void;
  /** Likewise before each tool call, since one reply may hold any number of them. */
  beforeTool?(): void;
  /** Called whenever the agent shows a sign of life. */
  progress(): void;
  record(event: AgentEvent): void;
}

export interface ImageSource {
  /** The image, or why no agent can be given it. Throws when a later try might go better. */
  load(address: string): Promise<Image | string>;
  /** Whether any model of the run can see. */
  anyoneSees: boolean;
  /** Adds a notice to the run, and so to its pull request. */
  tell(notice: string): void;
}

/** Everything that one conversation is given. */
export interface AgentContext {
  definition: AgentDefinition;
  model: ChatModel;
  workbench: Workbench;
  config: Config;
  secrets: Secrets;
  signal: AbortSignal;
  repository: {
    /** The text of AGENTS.md. */
    guide: string | null;
    /** Every tracked path. */
    files: string[];
  };
  /** Sections for the opening message, by name and already quoted: the profile, lessons and what memory holds. */
  briefing: Record<string, string>;
  /** Tools beside the role's own: those of memory and of MCP servers. */
  extraTools: Tool[];
  /** Absent outside a run. */
  imageSource?: ImageSource;
  observer: AgentObserver;
}

/** `stopped`: the conversation ended without a valid submission, which is neither a success nor a verdict. */
export type AgentOutcome<T> = { kind: "submitted"; value: T } | { kind: "stopped"; reason: string };
