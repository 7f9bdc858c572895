import { fetchText } from "../../agent/tools/fetch.js";
import type { Source } from "../../run/research.js";
import { mcpTools } from "../briefing/mcp.js";
import type { Job } from "../job/job.js";
import type { SourceReader } from "./quotations.js";

/** From the base, so that a report cannot be its own source. */
async function fileText({ host, run }: Job, path: string): Promise<string> {
  const bytes = await host.git.readFile(run.base_commit, path);
  if (bytes === null) throw new Error(`The repository has no file ${path}. Give its path from the root.`);
  return new TextDecoder().decode(bytes);
}

function pageText({ config, signal }: Job, url: string): Promise<string> {
  const { hosts } = config.fetch;
  if (hosts.length === 0) throw new Error("No host is listed in fetch.hosts. Cite the repository's files.");
  return fetchText(url, { fetchHosts: hosts, commandTimeoutMs: config.agents.executor.command_timeout_ms, signal });
}

/** Only a call that the executor may make itself is made for it. */
async function callText(job: Job, name: string, args: unknown): Promise<string> {
  const tools = await mcpTools(job, "executor");
  const tool = tools.find((one) => one.name === name);
  if (tool) return tool.run(tool.schema.parse(args));
  throw new Error(`${name} is not among your MCP tools: ${tools.map((one) => one.name).join(", ") || "none"}.`);
}

async function textOf(job: Job, source: Source): Promise<string> {
  if (source.kind === "file") return fileText(job, source.path);
  const reading = source.kind === "page" ? pageText(job, source.url) : callText(job, source.tool, source.args);
  return job.heartbeat.during(reading);
}

/** A source that was read is not read again in this job. One that failed is, by the next reader. */
export async function sourceReader(job: Job): Promise<SourceReader> {
  const known = await job.once("sources", () => Promise.resolve(new Map<string, string>()));
  const tried = new Map<string, Promise<string>>();
  return async (source) => {
    const key = JSON.stringify(source);
    const reading = tried.get(key) ?? Promise.resolve(known.get(key) ?? textOf(job, source));
    tried.set(key, reading);
    known.set(key, await reading);
    return reading;
  };
}
