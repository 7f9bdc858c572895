import { decodeHTML } from "entities";
import { z } from "zod";
import { QUOTATION_FORM } from "../../agent/roles/issue-types.js";
import { fetchText } from "../../agent/tools/fetch.js";
import { messageOf } from "../../base/failure.js";
import { clip } from "../../base/text.js";
import type { Config } from "../../config/schema.js";
import type { Git } from "../../git/git.js";
import { REPORT_FILE } from "../../run/names.js";
import type { Run } from "../../run/schema.js";
import type { Repository } from "../../runtime/host.js";
import type { McpServers } from "../../runtime/mcp-servers.js";
import type { RunWriter } from "../../runtime/run-writer.js";
import { LONGEST_RENDERED_REPORT, renderReport } from "./deliver.js";
import { reportParts, type CitedSource, type Quotation } from "./report.js";

const LONGEST_REPORT = 30_000;
const MOST_QUOTATIONS = 50;
/** A shorter passage would be found in almost any source. */
const SHORTEST_PASSAGE = 8;
const LONGEST_PASSAGE = 2_000;
/** Deeply nested lists and quotes, on which the Markdown parser takes quadratic time. */
const TOO_DEEP = /^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])[ \t])){30}/m;

const FORM = `Write each quotation like this:\n\n${QUOTATION_FORM}`;

/** Gives a source's text, or throws an error that says why it cannot. */
type SourceReader = (source: CitedSource) => Promise<string>;

const MCP_CALL = /^mcp:\s*([^\s{]+)\s*(\{.*\})?$/i;
const LINE_SUFFIX = /(?::L?\d+(?:[-–:]L?\d+)?|#L\d+(?:-L?\d+)?|,?\s+\(?lines? \d+(?:\s*[-–]\s*\d+)?\)?)$/i;
const HTML_MARKUP = /<(script|style)\b[^]*?(?:<\/\1\s*>|$)|<!--[^]*?(?:-->|$)|<[a-z/!][^<>]*>/gi;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;

const unwrapped = (text: string) => text.replace(/^`(.*)`$|^<(.*)>$|^\[.*\]\((.*)\)$/, "$1$2$3");

function argumentsIn(json: string): Record<string, unknown> | null {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(json));
  } catch {
    return null;
  }
}

/** Parses the text after `Source:`. Null for an MCP call whose arguments are not JSON. */
function sourceOf(written: string): CitedSource | null {
  const text = unwrapped(written);
  if (/^https?:\/\//i.test(text)) return { kind: "page", url: text };
  if (!/^mcp:/i.test(text))
    return { kind: "file", path: unwrapped(text.replace(LINE_SUFFIX, "")).replace(/^\.?\//, "") };
  const [, tool, json = "{}"] = MCP_CALL.exec(text) ?? [];
  const args = argumentsIn(json);
  return tool === undefined || args === null ? null : { kind: "mcp", tool, args };
}

/** Wrapping, indents and the shape of a quotation mark do not change what a passage says. */
function normalized(text: string): string {
  return text.normalize("NFC").replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, " ").trim();
}

/** An outside source may be HTML or JSON, and may be quoted as a person would read it. */
function renderings(text: string, kind: CitedSource["kind"]): string[] {
  if (kind === "file") return [text];
  const unescaped = text.replace(JSON_ESCAPE, (escape) => String(JSON.parse(`"${escape}"`)));
  return [text, unescaped, ...["", " "].map((gap) => decodeHTML(text.replace(HTML_MARKUP, gap)))];
}

function containsPassage(text: string, passage: string, kind: CitedSource["kind"]): boolean {
  const wanted = normalized(passage);
  const spellings = [wanted, wanted.replace(/^"(.+)"$/, "$1")];
  return renderings(text, kind)
    .map(normalized)
    .some((reading) => spellings.some((spelling) => reading.includes(spelling)));
}

interface SourceParts {
  repo: Repository;
  config: Config;
  writer: RunWriter;
  mcp: McpServers;
}

/** Reads from the base commit, so that a report cannot be its own source. */
async function fileText(git: Git, run: Run, path: string): Promise<string> {
  const bytes = await git.readFile(run.base_commit, path);
  if (bytes === null) throw new Error(`The repository has no file ${path}. Give its path from the root.`);
  return new TextDecoder().decode(bytes);
}

function pageText(config: Config, signal: AbortSignal, url: string): Promise<string> {
  const { hosts } = config.fetch;
  if (hosts.length === 0) throw new Error("No host is listed in fetch.hosts. Cite the repository's files.");
  return fetchText(url, { fetchHosts: hosts, commandTimeoutMs: config.agents.executor.command_timeout_ms, signal });
}

/** Repeats an MCP call, but only if the executor is allowed to make that call itself. */
async function callText(mcp: McpServers, name: string, args: unknown): Promise<string> {
  const tools = await mcp.toolsFor("executor");
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool.run(tool.schema.parse(args));
  throw new Error(`${name} is not among your MCP tools: ${tools.map((each) => each.name).join(", ") || "none"}.`);
}

async function textOf({ repo, config, writer, mcp }: SourceParts, source: CitedSource): Promise<string> {
  if (source.kind === "file") return fileText(repo.git, writer.run, source.path);
  const reading =
    source.kind === "page" ? pageText(config, writer.signal, source.url) : callText(mcp, source.tool, source.args);
  return writer.heartbeat.during(reading);
}

/** `cache` shares successful reads with later readers. A read that failed is tried again by the next reader. */
export function sourceReader(parts: SourceParts, cache: Map<string, string>): SourceReader {
  const tried = new Map<string, Promise<string>>();
  return async (source) => {
    const key = JSON.stringify(source);
    const reading = tried.get(key) ?? Promise.resolve(cache.get(key) ?? textOf(parts, source));
    tried.set(key, reading);
    cache.set(key, await reading);
    return reading;
  };
}

async function faultOf({ passage, source: written }: Quotation, read: SourceReader): Promise<string | null> {
  if (written === null) return "It names no source. End it with a line `> Source: ...`, or make it plain text.";
  const { length } = passage.trim();
  if (length < SHORTEST_PASSAGE || length > LONGEST_PASSAGE) {
    return `Quote between ${SHORTEST_PASSAGE} and ${LONGEST_PASSAGE} characters.`;
  }
  const source = sourceOf(written);
  if (source === null) return 'Cite a call as `mcp: TOOL {"argument": "value"}`, with its arguments as JSON.';
  try {
    if (containsPassage(await read(source), passage, source.kind)) return null;
  } catch (error) {
    return `Its source could not be read. ${messageOf(error)}`;
  }
  return `It is not in ${written}. Read that again and copy the passage exactly, or drop the claim.`;
}

/** What is wrong with a report, in words for the executor. Null when every quotation is at its source. */
export async function reportFaults(markdown: string | null, read: SourceReader): Promise<string | null> {
  if (markdown === null) return `There is no report. Write it to ${REPORT_FILE}, at the repository's root. ${FORM}`;
  const tooLong = `${REPORT_FILE} must fit in one comment: ${LONGEST_REPORT} characters and ${MOST_QUOTATIONS} quotations, with little markup. Make it shorter.`;
  if (markdown.length > LONGEST_REPORT || TOO_DEEP.test(markdown)) return tooLong;
  const parts = reportParts(markdown);
  const quotations = parts.filter((part) => part.type === "quotation");
  if (quotations.length > MOST_QUOTATIONS || renderReport(parts).length > LONGEST_RENDERED_REPORT) return tooLong;
  if (quotations.length === 0) return `${REPORT_FILE} quotes no source. ${FORM}`;

  const faults: string[] = [];
  for (const quotation of quotations) {
    const fault = await faultOf(quotation, read);
    if (fault !== null)
      faults.push(`${REPORT_FILE}:${quotation.line}: ${JSON.stringify(clip(quotation.passage, 120))}\n${fault}`);
  }
  return faults.join("\n\n") || null;
}
