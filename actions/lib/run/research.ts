export type Source =
  | { kind: "file"; path: string }
  | { kind: "page"; url: string }
  | { kind: "mcp"; tool: string; args: Record<string, unknown> };

export interface Quotation {
  type: "quotation";
  /** Its line in the report. */
  line: number;
  passage: string;
  /** As it was written; null when the quotation names none. */
  source: string | null;
}

/** A report, less all Markdown that Harness does not pass on. */
export type ReportPart =
  | Quotation
  | { type: "heading"; depth: number; text: string }
  | { type: "prose"; /** A list's indent and marker. */ lead: string; text: string }
  | { type: "code"; text: string }
  | { type: "table"; rows: string[][] };
