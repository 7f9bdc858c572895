import { decodeHTML } from "entities";
import { z } from "zod";
import type { Source } from "../../run/research.js";

const MCP_CALL = /^mcp:\s*([^\s{]+)\s*(\{.*\})?$/i;
const LINES = /(?::L?\d+(?:[-–:]L?\d+)?|#L\d+(?:-L?\d+)?|,?\s+\(?lines? \d+(?:\s*[-–]\s*\d+)?\)?)$/i;
const UNSEEN = /<(script|style)\b[^]*?(?:<\/\1\s*>|$)|<!--[^]*?(?:-->|$)|<[a-z/!][^<>]*>/gi;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;

const unwrapped = (text: string) => text.replace(/^`(.*)`$|^<(.*)>$|^\[.*\]\((.*)\)$/, "$1$2$3");

function argumentsIn(json: string): Record<string, unknown> | null {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(json));
  } catch {
    return null;
  }
}

/** What a `Source:` line names. Null for an MCP call whose arguments are not JSON. */
export function sourceOf(written: string): Source | null {
  const text = unwrapped(written);
  if (/^https?:\/\//i.test(text)) return { kind: "page", url: text };
  if (!/^mcp:/i.test(text)) return { kind: "file", path: unwrapped(text.replace(LINES, "")).replace(/^\.?\//, "") };
  const [, tool, json = "{}"] = MCP_CALL.exec(text) ?? [];
  const args = argumentsIn(json);
  return tool === undefined || args === null ? null : { kind: "mcp", tool, args };
}

/** Wrapping, indents and the shape of a quotation mark do not change what a passage says. */
function plain(text: string): string {
  return text.normalize("NFC").replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, " ").trim();
}

/** An outside source may be HTML or JSON, and may be quoted as a person would read it. */
function readings(text: string, kind: Source["kind"]): string[] {
  if (kind === "file") return [text];
  const unescaped = text.replace(JSON_ESCAPE, (escape) => String(JSON.parse(`"${escape}"`)));
  return [text, unescaped, ...["", " "].map((gap) => decodeHTML(text.replace(UNSEEN, gap)))];
}

export function holdsPassage(text: string, passage: string, kind: Source["kind"]): boolean {
  const wanted = plain(passage);
  const spellings = [wanted, wanted.replace(/^"(.+)"$/, "$1")];
  return readings(text, kind)
    .map(plain)
    .some((reading) => spellings.some((one) => reading.includes(one)));
}
