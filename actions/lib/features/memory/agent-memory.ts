import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { AgentEvent } from "../../agent/context.js";
import { quote } from "../../agent/prompt-text.js";
import { joinSections } from "../../agent/roles/sections.js";
import { ToolError, type Tool } from "../../agent/tools/tool.js";
import type { Secrets } from "../../base/secrets.js";
import type { Role } from "../../run/protocol.js";
import type { Note, Run } from "../../run/schema.js";
import { asAmended } from "../../run/statements.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import type { ConversationListener } from "../../runtime/tracer.js";
import type { JobMemory } from "./job-memory.js";
import { mayRead, mayWrite, recordText, requireScope, type JournalRecord } from "./record.js";
import { brief, indexText, type IndexLine, type RunIndex } from "./run-index.js";
import { stillTrue } from "./snapshot.js";

/** One role's access to the run's memory. */
interface RoleMemory {
  /** Null for a role that may not read the memory. */
  read(): { index: RunIndex; context: string[] } | null;
  /** The names of the journal's records so far. */
  names(): string[];
  record(name: string): JournalRecord | null;
  /** The note is stored with the next save, and enters the journal when the phase ends. */
  note(note: Pick<Note, "text" | "open" | "files">): void;
  /** Writes a snapshot with these lines, which the conversation may be about to lose. */
  saveContext(lines: string[]): Promise<void>;
}

export function memoryOf(memory: JobMemory, writer: RunWriter, secrets: Secrets, role: Role): RoleMemory {
  return {
    read: () => (mayRead(role) ? { index: memory.index(), context: memory.context } : null),
    names: () => writer.run.journal,
    record: (name) => (mayRead(role) ? memory.record(name) : null),
    note(note) {
      requireScope(role, "flow", "notes");
      const stored = { id: randomUUID().slice(0, 8), ...secrets.redactAll(note) };
      writer.withNextSave((run) => void run.notes.push(stored));
    },
    saveContext(lines) {
      requireScope(role, "hot", "context");
      return writer.trySave("snapshot", { reason: "context", notes: secrets.redactAll(lines) });
    },
  };
}

const NEARLY_FULL = 0.8;
const MOST_FILES = 20;

/** Records a conversation's notes and changed files, and saves a snapshot when its context is nearly full. */
export class MemoryRecorder implements ConversationListener {
  private readonly notes: { text: string; open: boolean }[] = [];
  private readonly written = new Set<string>();
  private hasFlushed = false;

  constructor(
    private readonly memory: RoleMemory,
    private readonly role: Role,
    private readonly purpose: string,
  ) {}

  onEvent(event: AgentEvent, contextUse: number): void {
    if (event.type === "wrote") this.written.add(event.path);
    if (event.type === "note" && mayWrite(this.role, "flow", "notes"))
      this.notes.push({ text: event.text, open: event.open });

    const isFull = event.type === "compacted" || contextUse >= NEARLY_FULL;
    if (!isFull || this.hasFlushed || !mayWrite(this.role, "hot", "context")) return;
    this.hasFlushed = true;
    this.finish();
    const changed = this.written.size > 0 ? [`It had changed ${[...this.written].join(", ")}.`] : [];
    void this.memory.saveContext([`The ${this.role} was at work on ${this.purpose}.`, ...changed]);
  }

  /** Saves the notes. They wait until now so that each can name the files that the conversation changed. */
  finish(): void {
    const files = [...this.written].slice(0, MOST_FILES);
    for (const note of this.notes.splice(0)) this.memory.note({ ...note, files });
  }
}

const MAX_DECISIONS = 3_000;
const MAX_OTHER = 1_500;

const schema = z.object({ record: z.string().optional() });

const bullets = (lines: IndexLine[]) => lines.map(({ text }) => `- ${text}`);

/** The prompt section on the run's memory. Tasks, findings and constraints have sections of their own. */
export function runMemorySection(roleMemory: RoleMemory, run: Run): string {
  const memory = roleMemory.read();
  if (memory === null) return "";
  const points = memory.index.todos.filter(({ id }) => id.startsWith("point:"));
  const decisions = memory.index.decisions.flatMap(({ text }) => asAmended(run, text, brief) ?? []);
  return joinSections([
    quote(
      "Already decided in this run",
      decisions.map((text) => `- ${text}`),
      MAX_DECISIONS,
    ),
    quote("Points left open", bullets(points), MAX_OTHER),
    quote("Where the work stopped", stillTrue(memory.context), MAX_OTHER),
  ]);
}

export function runMemoryTools(memory: RoleMemory): Tool[] {
  const tool: Tool<z.infer<typeof schema>> = {
    name: "journal",
    description: "Read a record of this run's finished phases, or with none their index.",
    schema,
    run({ record: name }) {
      const listing = `Records: ${memory.names().join(", ")}`;
      const index = memory.read()?.index;
      if (!name && index) return Promise.resolve(quote("The index", [listing, indexText(index)]));
      const record = memory.record(name ?? "");
      if (record) return Promise.resolve(quote("The record", recordText(record).split("\n")));
      return Promise.reject(new ToolError("INVALID_INPUT", `That record is not at hand. ${listing}`));
    },
  };
  return memory.read() ? [tool] : [];
}
