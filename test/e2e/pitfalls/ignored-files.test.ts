import { expect, it } from "vitest";
import { localProject } from "../../support/local.js";
import { call, MENDED, opening, report, shell, write } from "../../support/script.js";

const IGNORED = "web/lib/util.js";
const mend = write("greet.sh", MENDED);

async function runWith(executor) {
  const project = await localProject({ files: { ".gitignore": "lib/\n" }, script: { executor } });
  const { code, output, run } = await project.run();
  expect(code, output).toBe(0);
  return { ...project, notices: run.notices };
}

it("names in the pull request the ignored files that the executor wrote or reported", async () => {
  const done = report("success", { outputs: ["./lib/copy.sh", "nothing", "../outside", "."] });
  const copy = shell("mkdir lib && cp greet.sh lib/copy.sh && cp greet.sh lib/unnamed.sh");
  const { body, model, published, notices } = await runWith([[mend, write(IGNORED, "1"), copy, done]]);
  expect(model.requests.findLast(({ role }) => role === "executor").messages.at(-1).content).toMatch(
    /^INVALID_INPUT: Warning: lib\/copy.sh will not be committed/,
  );
  expect(() => published(IGNORED)).toThrow();
  expect(notices).toHaveLength(2);
  expect(body()).toMatch(/web\/lib\/util.js, which is not committed[^]*lib\/copy.sh/);
});

it.each([
  ["moved", [write("web/src/util.js", "1"), call("write_file", { path: IGNORED, delete: true })]],
  ["un-ignored", [write(".gitignore", "/lib/\n")]],
])("says nothing of a file that is then %s", async (_, steps) => {
  const { notices } = await runWith([[mend, write(IGNORED, "1"), ...steps, report()]]);
  expect(notices).toEqual([]);
});

it("tells the next round of the file, and takes the notice back once that round has moved it", async () => {
  const { model, notices } = await runWith([
    [write(IGNORED, "1"), report()],
    [mend, write("web/src/util.js", "1"), report()],
  ]);
  expect(opening(model.conversations("executor")[1])).toContain(`${IGNORED} was not committed and is gone`);
  expect(notices).toEqual([]);
});
