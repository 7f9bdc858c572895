// What the readers of the two earlier daemons share. One daemon kept its runs in SQLite, the other in a JSON file.
import { z } from "zod";
import { Failure } from "../../base/failure.js";
import { githubRunId } from "../../run/names.js";
import type { Run } from "../../run/schema.js";

export type Daemon = "sqlite" | "json";

/** The rows of one table, or the one array of the JSON daemon, as they are stored. */
export interface Table {
  daemon: Daemon;
  name: string;
  rows: unknown[];
}

/** One daemon's record of one issue, in Harness's terms. */
export interface OldRun {
  id: string;
  number: number | null;
  /** `owner/name`, where the record says whose issue it is. */
  repo: string | null;
  /** As the daemon stored it. */
  status: string;
  /** Null for a run that had not ended. */
  ending: "succeeded" | "failed" | "cancelled" | null;
  startedAt: string | null;
  changedAt: string | null;
  fields: Partial<Run>;
  /** What could not be carried over. */
  losses: string[];
}

/** Why a row cannot be imported as a run. */
export interface NoRun {
  reason: string;
}

/** ISO 8601, and what Go's drivers store: `2026-04-08 03:22:19.123456789+00:00` or `… +0200 CEST m=+0.5`. */
const TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))? ?(?:(Z|[+-]\d\d(?::?\d\d)?)(?: [A-Za-z\d+-]{3,5})?(?: m=\S+)?)?$/;

const offsetMs = (offset: string) => {
  const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(offset) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
};

/** Reads the daemons' times as ISO times in UTC. */
export class Times {
  /** How many times had no zone of their own. */
  zoneless = 0;
  private readonly offsets: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    try {
      this.offsets = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
    } catch {
      throw new Failure("config", `"${timeZone}" is no time zone. Give --time-zone a name such as Europe/Berlin.`);
    }
  }

  /** Null for a value that is not a time, and for Go's zero time, which means "never". */
  read(value: unknown): string | null {
    const match = typeof value === "string" ? TIME.exec(value.trim()) : null;
    const [, day = "", clock, seconds = ":00", fraction = "", offset] = match ?? [];
    if (!z.iso.date().safeParse(day).success || day < "1970" || day >= "9999") return null;
    const wallClock = Date.parse(`${day}T${clock}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}Z`);
    if (Number.isNaN(wallClock)) return null;
    if (offset !== undefined) return new Date(wallClock - offsetMs(offset)).toISOString();
    this.zoneless += 1;
    // The offset depends on the instant that is being sought, so a first guess is corrected once.
    return new Date(wallClock - this.offsetAt(wallClock - this.offsetAt(wallClock))).toISOString();
  }

  private offsetAt(instant: number): number {
    return offsetMs(this.offsets.format(instant));
  }
}

/** A field that is missing or has the wrong type gets an empty value, so the rest of its row is still imported. */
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
export function urlParts(url: string): { repoUrl: string; repo: string; number: number } | null {
  const [, repoUrl, repo, number] =
    /^(https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+))\/(?:issues|pull)\/(\d+)\/?$/.exec(url) ?? [];
  return repoUrl && repo ? { repoUrl, repo, number: Number(number) } : null;
}

/** The loss to report for a time that is set but could not be parsed. */
export function timeLoss(name: string, value: unknown, read: string | null): string[] {
  const isUnset = !value || (typeof value === "string" && value.startsWith("0001-01-01"));
  return read !== null || isUnset ? [] : [`${name} is no time that Harness can read: ${JSON.stringify(value)}.`];
}
