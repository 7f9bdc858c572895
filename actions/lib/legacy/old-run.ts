import { z } from "zod";
import { githubRunId } from "../run/names.js";
import type { Run } from "../run/schema.js";

/** One daemon's record of one issue, in Harness's terms. */
export interface OldRun {
  id: string;
  number: number | null;
  /** `owner/name`, where the record says whose issue it is. */
  repo: string | null;
  /** In the daemon's own word. */
  status: string;
  /** Null for a run that had not ended. */
  ending: "succeeded" | "failed" | "cancelled" | null;
  startedAt: string | null;
  changedAt: string | null;
  fields: Partial<Run>;
  /** What could not be carried over. */
  losses: string[];
}

/** Why a row is no run. */
export interface NoRun {
  reason: string;
}

/** A field that is missing, or of another type, costs its row no more than that field. */
export const text = z.string().catch("");
export const count = z
  .union([z.number(), z.string()])
  .pipe(z.coerce.number<string | number>().int().nonnegative())
  .catch(0);

export function githubIssueOf(oldId: string): Pick<OldRun, "id" | "number"> | null {
  const digits = /^(?:gh-)?([1-9]\d{0,9})$/i.exec(oldId)?.[1];
  return digits === undefined ? null : { id: githubRunId(Number(digits)), number: Number(digits) };
}

/** The parts of an issue's or a pull request's address. */
export function placeOf(url: string): { repoUrl: string; repo: string; number: number } | null {
  const [, repoUrl, repo, number] =
    /^(https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+))\/(?:issues|pull)\/(\d+)\/?$/.exec(url) ?? [];
  return repoUrl && repo ? { repoUrl, repo, number: Number(number) } : null;
}

export function unreadTime(name: string, value: unknown, read: string | null): string[] {
  const isUnset = !value || (typeof value === "string" && value.startsWith("0001-01-01"));
  return read !== null || isUnset ? [] : [`${name} is no time that Harness can read: ${JSON.stringify(value)}.`];
}
