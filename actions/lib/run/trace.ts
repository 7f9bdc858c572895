import { z } from "zod";
import { clip } from "../base/text.js";
import { SCHEMA_VERSION } from "./schema.js";

export const FULL_TRACES = 20;
const LONGEST_PROMPT = 24_000;
const LONGEST_TEXT = 4000;
const LONGEST_TRACE = 200_000;
const LONGEST_ERROR = 500;
const MOST_ERRORS = 10;

const eventSchema = z.looseObject({
  at: z.iso.datetime(),
  /** `system`, `user`, `reasoning`, `assistant`, `tool`, `protocol_error`, `compacted` or `cut`. */
  type: z.string(),
  text: z.string(),
  tool: z.string().optional(),
  arguments: z.string().optional(),
  ok: z.boolean().optional(),
});

/** An executor's suggestion to the scheduler, and what came of it. */
const steerSchema = z.looseObject({
  kind: z.enum(["split", "reorder", "change_approach"]),
  text: z.string(),
  taken: z.boolean(),
  answer: z.string(),
});

/** One round: why it was scheduled, what was said and called in it, and how it ended. */
export const traceSchema = z.looseObject({
  schema_version: z.literal(SCHEMA_VERSION),
  trace_id: z.string(),
  issue_id: z.string(),
  sequence: z.number().int(),
  role: z.string(),
  schedule: z.looseObject({
    purpose: z.string(),
    task_id: z.string().nullable(),
    attempt: z.number().int(),
    commit: z.string(),
    /** It ran on `agents.executor.escalate`. */
    escalated: z.boolean().optional(),
  }),
  started_at: z.iso.datetime(),
  finished_at: z.iso.datetime(),
  model_calls: z.number().int(),
  /** The models that answered. */
  models: z.array(z.string()).optional(),
  result: z.string(),
  summary: z.string(),
  errors: z.array(z.string()),
  steering: z.array(steerSchema).optional(),
  /** Null once the round is no longer one of the last 20. */
  events: z.array(eventSchema).nullable(),
});

export type Trace = z.infer<typeof traceSchema>;
export type Steer = z.infer<typeof steerSchema>;
export type TraceEvent = z.infer<typeof eventSchema>;

export const traceFolder = (id: string) => `traces/${id}`;
export const tracePath = (id: string, sequence: number) =>
  `${traceFolder(id)}/${String(sequence).padStart(4, "0")}.json`;

export function boundEvent(event: TraceEvent): TraceEvent {
  const text = clip(event.text, event.type === "user" || event.type === "system" ? LONGEST_PROMPT : LONGEST_TEXT);
  return { ...event, text, arguments: event.arguments && clip(event.arguments, LONGEST_TEXT) };
}

/** Cuts the middle out of a long trace, since its beginning and end matter most. */
export function boundEvents(events: TraceEvent[]): TraceEvent[] {
  const fitting = (candidates: TraceEvent[]) => {
    let size = 0;
    return candidates.filter((event) => (size += Buffer.byteLength(JSON.stringify(event))) <= LONGEST_TRACE / 2);
  };
  const head = fitting(events);
  const rest = events.slice(head.length);
  const tail = fitting(rest.toReversed()).toReversed();
  const [firstCut] = rest;
  if (firstCut === undefined || tail.length === rest.length) return events;
  return [
    ...head,
    { at: firstCut.at, type: "cut", text: `${rest.length - tail.length} events are left out.` },
    ...tail,
  ];
}

export function boundErrors(errors: string[]): string[] {
  return [...new Set(errors)].slice(-MOST_ERRORS).map((error) => clip(error, LONGEST_ERROR));
}
