import { describe, expect, test } from "vitest";
import { lessonFileText, LESSONS_DIR, lessonsFor, lessonsIn } from "../../../actions/lib/features/learn/lessons.js";
import { repeatedFindings } from "../../../actions/lib/features/learn/study.js";

const read = (content, name = "a.md") => lessonsIn(new Map([[`${LESSONS_DIR}/${name}`, Buffer.from(content)]]));
const lesson = (text, fields = {}) => ({ text, paths: [], roles: [], runs: [], ...fields });

describe("a lesson file", () => {
  const FULL = '---\npaths: ["db/"]\nroles: [executor]\n---\nClose handles.\n';
  const AIMED = { paths: ["db/"], roles: ["executor"] };

  test.each([
    ["no front matter", "Close handles.\n", {}],
    ["empty front matter", "---\n---\nClose handles.", {}],
    ["a BOM and CRLF", `\uFEFF${FULL.replaceAll("\n", "\r\n")}`, AIMED],
    ["UTF-16", Buffer.from(`\uFEFF${FULL}`, "utf16le"), AIMED],
    ["capitals and bare values", "---\nPaths: db/\nRoles: Executor\ntitle: x\n---\nClose handles.", AIMED],
    ["commas", "---\npaths: db/, src/*.{c,h}\n---\nClose handles.", { paths: ["db/", "src/*.{c,h}"] }],
  ])("loads with %s", (_, content, fields) => {
    expect(read(content)).toMatchObject({ lessons: [lesson("Close handles.", fields)], problems: [] });
  });

  test("keeps prose that stands between two rules", () => {
    expect(read("---\nClose handles.\n---\nAlways.").lessons[0].text).toContain("Close handles.");
  });

  test.each([
    ["---\npaths: *.ts\n---\nText", "a.md", "Put quotes around each pattern"],
    ["---\nroles: [coder]\n---\nText", "a.md", '"coder" is no role'],
    ["---\npaths: db/\nText", "a.md", "never closed"],
    [Buffer.from("café", "latin1"), "a.md", "Save it as UTF-8"],
    ["x".repeat(16_001), "a.md", "over 16000 bytes"],
    ["Text", "a.md.txt", "End its name with .md"],
  ])("is left out with its cause (%#)", (content, name, cause) => {
    const { lessons, problems } = read(content, name);

    expect(lessons).toEqual([]);
    expect(problems).toEqual([expect.stringContaining(cause)]);
    expect(problems[0]).toContain(name);
  });

  test.each(["README.md", ".gitkeep"])("is not %s", (name) => {
    expect(read("Text", name)).toEqual({ lessons: [], problems: [] });
  });

  test("reads back as it was written, whatever it holds", () => {
    const odd = lesson("---\nroles: [reviewer]\n---\nText", { paths: ["*.ts", "a\n---\nb"], runs: ["local-#1: x"] });

    expect(read(lessonFileText(odd)).lessons).toMatchObject([odd]);
  });
});

describe("the lessons for a prompt", () => {
  const general = lesson("Write British English.");
  const near = lesson("Close every handle.", { paths: ["db/"] });
  const far = lesson("Escape markup.", { paths: ["web/"] });
  const reviewers = lesson("Look at rollbacks.", { paths: ["db/"], roles: ["reviewer"] });
  const subject = { text: "Speed up the import", files: ["db/pool.ts"] };

  test("are the role's own that bear on the work, then the general ones", () => {
    expect(lessonsFor([general, far, reviewers, near], "executor", subject, 4000)).toEqual([near, general]);
  });

  test("fit the room whole, the most relevant first", () => {
    expect(lessonsFor([general, near], "executor", subject, 40)).toEqual([near]);
  });
});

test("a finding is repeated when other runs have it, also in other words", () => {
  const repeated = repeatedFindings([
    { run: "GH-1", file: "a.ts", issue: "The database handle is never closed." },
    { run: "GH-1", file: "a.ts", issue: "A test is missing for the empty list." },
    { run: "GH-1", file: "b.ts", issue: "A test is missing for the empty list." },
    { run: "GH-2", file: "c.ts", issue: "Database handles are not closed on errors." },
  ]);

  expect(repeated).toMatchObject([{ runs: ["GH-1", "GH-2"], files: ["a.ts", "c.ts"] }]);
});
