import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellWord } from "../../actions/lib/base/text.js";

test("bash reads any text back as the one word that it was", () => {
  const unit = fc.constantFrom(..."a'\"\\$`(){}*?~!#;&|=, \n-修");
  const texts = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 500 });
  const printed = execFileSync("bash", ["-c", `printf '%s\\0' ${texts.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });

  expect(printed.split("\0").slice(0, -1)).toEqual(texts);
});
