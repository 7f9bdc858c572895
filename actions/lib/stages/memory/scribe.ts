import type { AgentEvent } from "../../agent/context.js";
import { mayWrite } from "../../memory/scopes.js";
import type { Role } from "../../run/protocol.js";
import type { RoleMemory } from "./role-memory.js";

const NEARLY_FULL = 0.8;
const MOST_FILES = 20;

/** Takes down from one conversation what memory keeps of it. */
export class Scribe {
  private readonly notes: { text: string; open: boolean }[] = [];
  private readonly written = new Set<string>();
  private hasFlushed = false;

  constructor(
    private readonly memory: RoleMemory,
    private readonly role: Role,
    private readonly purpose: string,
  ) {}

  /** `contextUse` is the fullest prompt so far, as a share of the model's room. */
  hear(event: AgentEvent, contextUse: number): void {
    if (event.type === "wrote") this.written.add(event.path);
    if (event.type === "note" && mayWrite(this.role, "flow", "notes"))
      this.notes.push({ text: event.text, open: event.open });

    const isFull = event.type === "compacted" || contextUse >= NEARLY_FULL;
    if (!isFull || this.hasFlushed || !mayWrite(this.role, "hot", "context")) return;
    this.hasFlushed = true;
    this.handOver();
    const changed = this.written.size > 0 ? [`It had changed ${[...this.written].join(", ")}.`] : [];
    void this.memory.jot([`The ${this.role} was at work on ${this.purpose}.`, ...changed]);
  }

  /** A note bears on the files that its conversation changed, which are known only later. */
  handOver(): void {
    const files = [...this.written].slice(0, MOST_FILES);
    for (const note of this.notes.splice(0)) this.memory.note({ ...note, files });
  }
}
