import { describe, expect, it } from "vitest";
import { admissionOf, contentHash } from "../../actions/lib/features/queue/requests.js";

const ISSUE = { title: "Fix it", body: "One\nTwo" };
const NOW = new Date("2026-01-01T00:00:00Z");
const AUTHORITIES = ["resume", "adopt_edits", "end_waiting", "try_again"];
const runWith = (status) => ({ status, content_hash: contentHash(ISSUE), next_retry_at: "2026-01-01T00:00:10Z" });

describe("admission", () => {
  it.each([
    ["queued", ["resume", "resume", "resume", "resume"]],
    ["running", ["resume", "resume", "resume", "resume"]],
    ["retrying", ["leave", "leave", "resume", "resume"]],
    ["waiting", ["leave", "leave", "resume", "resume"]],
    ["cancelled", ["leave", "leave", "leave", "resume"]],
    ["failed", ["leave", "leave", "leave", "start"]],
    ["succeeded", ["leave", "leave", "leave", "leave"]],
  ])("of an unchanged issue whose run is %s", (status, expected) => {
    expect(AUTHORITIES.map((authority) => admissionOf(runWith(status), ISSUE, authority, NOW))).toEqual(expected);
  });

  it("starts over after an edit, except on Harness's own dispatch", () => {
    const edited = { ...ISSUE, body: "Three" };
    const admissions = AUTHORITIES.map((authority) => admissionOf(runWith("succeeded"), edited, authority, NOW));
    expect(admissions).toEqual(["leave", "start", "start", "start"]);
  });

  it("takes other line endings for no edit, and text moved from title to body for one", () => {
    expect(contentHash({ title: "Fix it ", body: "One\r\nTwo\r\n" })).toBe(contentHash(ISSUE));
    expect(contentHash({ title: "Fix", body: "it" })).not.toBe(contentHash({ title: "Fix it", body: "" }));
  });
});
