import { expect, test } from "vitest";
import { cutTextNotices } from "../../actions/lib/agent/unread-text.js";
import { asksOf } from "../../actions/lib/features/follow-up/asks.js";
import { textOf } from "../../actions/lib/run/follow-up.js";

test.each([
  [10, 100, []],
  [13, 100, ["300"]],
  [1, 9000, ["1027"]],
])("of a thread of %d comments of %d characters, the unread characters are %j", (length, size, counts) => {
  const comments = Array.from({ length }, (_, id) => ({ id: `C${id}`, author: "ada", body: "a".repeat(size) }));
  const { asks } = asksOf([], [{ id: "T", file: "a.js", line: 1, comments }], () => true);
  expect(cutTextNotices("the thread", asks.map(textOf)).map((notice) => /\d+/.exec(notice)[0])).toEqual(counts);
});
