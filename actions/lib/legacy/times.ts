import { z } from "zod";
import { Failure } from "../base/failure.js";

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

  /** Null for what is no time, and for Go's zero time, which means "never". */
  read(value: unknown): string | null {
    const match = typeof value === "string" ? TIME.exec(value.trim()) : null;
    const [, day = "", clock, seconds = ":00", fraction = "", offset] = match ?? [];
    if (!z.iso.date().safeParse(day).success || day < "1970" || day >= "9999") return null;
    const onTheWall = Date.parse(`${day}T${clock}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}Z`);
    if (Number.isNaN(onTheWall)) return null;
    if (offset !== undefined) return new Date(onTheWall - offsetMs(offset)).toISOString();
    this.zoneless += 1;
    // The offset depends on the instant that is being sought, so a first guess is corrected once.
    return new Date(onTheWall - this.offsetAt(onTheWall - this.offsetAt(onTheWall))).toISOString();
  }

  private offsetAt(instant: number): number {
    return offsetMs(this.offsets.format(instant));
  }
}
