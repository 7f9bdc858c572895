import { expect, test } from "vitest";
import { itemAt } from "../../../actions/lib/trackers/external/all.js";
import { tapdAddress } from "../../../actions/lib/trackers/tapd/address.js";

const ID = "1112345678001000042";

test.each([
  ["story", "/tapd_fe/12345678/story/detail/ID"],
  ["story", "/12345678/prong/stories/view/ID/?from=list#comment"],
  ["story", "/tapd_fe/12345678/story/list?page=2&dialog_preview_id=story_ID"],
  ["story", "/tapd_fe/12345678/iteration/card/7?dialog_preview_id=story_ID"],
  ["story", "/tapd_fe/t/index/12345678?workitemId=ID"],
  ["story", "/tapd_fe/t/index/12345678?mini_item_id=ID"],
  ["bug", "/tapd_fe/12345678/bug/detail/ID"],
  ["bug", "/12345678/bugtrace/bugs/view/ID"],
  ["bug", "/12345678/bugtrace/bugs/view?bug_id=ID"],
  ["bug", "/tapd_fe/12345678/story/detail/7?dialog_preview_id=bug_ID"],
])("a %s is at %s, by its long id or its short one", (kind, path) => {
  for (const id of [ID, "1000042"]) {
    const url = `https://www.tapd.cn${path.replace("ID", id)}`;
    expect(tapdAddress(new URL(url))).toEqual({ workspace: "12345678", kind, key: ID });
    expect(itemAt(url)).toEqual({ tracker: "tapd", id: `TAPD-${ID}`, kind });
  }
});

test("a short id inside Tencent has another prefix, and a short workspace id is padded", () => {
  expect(itemAt("https://tapd.woa.com/755/prong/stories/view/42").id).toBe("TAPD-1000000755000000042");
});

test("a preview on a person's own list takes its workspace from the id", () => {
  const url = new URL(`https://www.tapd.cn/tapd_fe/my/work?dialog_preview_id=story_${ID}`);
  expect(tapdAddress(url)).toEqual({ workspace: "12345678", kind: "story", key: ID });
});

test.each([
  "/tapd_fe/12345678/story/list",
  `/tapd_fe/12345678/task/detail/${ID}`,
  `/tapd_fe/12345678/story/list?dialog_preview_id=task_${ID}`,
  `/12345678/markdown_wikis/show/#${ID}`,
  "/tapd_fe/t/index/12345678?workitemId=1,2",
  "/tapd_fe/my/work?dialog_preview_id=story_42",
  "/2026/notes?bug_id=42",
])("%s is no story or bug", (path) => {
  expect(itemAt(`https://www.tapd.cn${path}`)).toBeNull();
});
