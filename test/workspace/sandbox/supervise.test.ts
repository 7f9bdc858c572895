import { expect, test } from "vitest";
import { Output } from "../../../actions/lib/workspace/sandbox/supervise.js";

function printed(text) {
  const output = new Output();
  output.add(text);
  return output.text();
}

test("output loses its colours, unless there are so few that they may be the point", () => {
  const green = "\x1b[32mok\x1b[39m\n";
  expect(printed(green.repeat(6))).toBe("ok\n".repeat(6));
  expect(printed(green)).toBe(green);
});
