import { expect, it } from "vitest";
import { urlsIn } from "../../../actions/lib/config/projects.js";
import { parseCommand } from "../../../actions/lib/features/commands/verbs.js";
import { withoutClutter } from "../../../actions/lib/trackers/external/all.js";
import { discussionOn } from "../../../actions/lib/trackers/external/tracker.js";

async function commandIn(body) {
  const [comment] = await discussionOn({ comments: async () => [{ body, mayBeOurs: true }] }, "").comments();
  return parseCommand(comment.body);
}

it.each([
  ["`/harness approve`", "approve", ""],
  ["`/harness continue` Use `a`", "continue", "Use `a`"],
  ["**/harness continue**：用英文", "continue", "用英文"],
  ["```\n/harness approve\n```", "approve", ""],
  ["@Harness Bot /harness continue Yes", "continue", "Yes"],
  ["In English.\n\n`/harness continue`", "continue", "In English."],
  ["/harness amend T1.1 test `pwd`", "amend", "T1.1 test `pwd`"],
])("hears a command in the comment %j", async (body, verb, text) => {
  expect(await commandIn(body)).toEqual({ verb, text });
});

it.each(["Do not write /harness approve", "Why?\n\n> /harness approve", "Hm\n/harness approve\n\n`harness:report`"])(
  "hears none in %j",
  async (body) => expect(await commandIn(body)).toBeNull(),
);

it.each(["中的说明", "、以及", "：", "」", "”"])("ends a link at %s", (after) => {
  expect(urlsIn(`参考https://iwiki.woa.com/p/4001${after}`)).toEqual(["https://iwiki.woa.com/p/4001"]);
});

it("finds an item's address in what people paste, and leaves a file's name alone", () => {
  const url = "https://www.tapd.cn/tapd_fe/12345678/story/detail/1112345678001000042";
  for (const pasted of [`【修复登录】${url}`, url.replace("https://", "")]) expect(withoutClutter(pasted)).toBe(url);
  expect(withoutClutter("issues/browse/ENG-1.md")).toBe("issues/browse/ENG-1.md");
});
