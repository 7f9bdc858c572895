import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderReport } from "../../actions/lib/features/research/deliver.js";
import { reportFaults } from "../../actions/lib/features/research/quotations.js";
import { reportParts } from "../../actions/lib/features/research/report.js";
import { foreignText, liveIn, render, SEEDED, tagsIn } from "../report/rendered.js";

const SOURCES = {
  "src/tax.py": "def tax(cents):\r\n    # Rounds *down*.\r\n    return cents * 19 // 100\r\n",
  "https://docs.example/vat": "<p>The rate is <b>19</b>&nbsp;%, and it’s fixed.</p><script>unseen words</script>",
  'mcp_wiki_read{"page":"VAT"}': '{"text":"Say \\"net\\"\\nor gross."}',
};

async function read({ path, url, tool, args }) {
  const text = SOURCES[path ?? url ?? tool + JSON.stringify(args)];
  if (text === undefined) throw new Error("There is no such source.");
  return text;
}

const TRUE = "> return cents * 19 // 100\n> Source: src/tax.py\n";

describe("a report's quotations", () => {
  test.each([
    TRUE,
    `\uFEFF${TRUE.replaceAll("\n", "\r\n")}`,
    "> ```python\n> def tax(cents):\n>   # Rounds *down*.\n> ```\n>\n> — **Source:** `src/tax.py:1-2`",
    '1. It rounds.\n   > "Rounds *down*."\n\n   Source: [tax](./src/tax.py#L2)',
    "> The rate is 19 %, and it's fixed.\nSource: <https://docs.example/vat>",
    '> Say "net" or gross.\n> Source: mcp: mcp_wiki_read {"page": "VAT"}',
    `${TRUE}\n\`\`\`sh\n> a prompt, and no quotation\n\`\`\``,
  ])("are found in %j", async (report) => expect(await reportFaults(report, read)).toBeNull());

  test.each([
    [null, "There is no report"],
    ["It rounds down.", "quotes no source"],
    [
      `${TRUE}\n${TRUE.replace("19", "20")}`,
      'harness-report.md:4: "return cents * 20 // 100"\nIt is not in src/tax.py',
    ],
    [TRUE + TRUE.replace("19", "20"), "harness-report.md:3:"],
    [`${TRUE}> and a made-up ending`, "names no source"],
    [`${TRUE}\n- In a list:\n  > made-up words`, "names no source"],
    [TRUE.replace("tax.py", "vat.py"), "There is no such source."],
    ["> tax\n> Source: src/tax.py", "Quote between 8"],
    ["> Say net or gross\n> Source: mcp: mcp_wiki_read {page: VAT}", "as JSON"],
    [`${TRUE}\n`.repeat(51), "Make it shorter"],
    [TRUE + "a".repeat(30_000), "Make it shorter"],
    [">".repeat(20_000), "Make it shorter"],
  ])("go back to the executor (%#)", async (report, fault) =>
    expect(await reportFaults(report, read)).toContain(fault),
  );
});

describe("a delivered report", () => {
  const shown = (report) => render(renderReport(reportParts(report)));

  test("keeps its structure", () => {
    const html = shown(
      `# Answer\n\n1. **Down**, in \`tax\`\n   - always\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n${TRUE}`,
    );

    expect(tagsIn(html)).toEqual(expect.arrayContaining(["h3", "ol", "ul", "table", "blockquote", "pre"]));
    expect(html).toContain("Down, in <code>tax</code>");
    expect(html).toContain("return cents * 19 // 100");
  });

  test("leaves nothing live", () => {
    const property = fc.property(foreignText, foreignText, (a, b) => {
      const html = shown(`# ${a}\n\n- ${a}\n  - ${b}\n\n> ${b}\n> Source: ${a}\n\n| ${a} |\n| ${b} |\n\n${b}`);
      expect(liveIn(html)).toEqual([]);
      expect(tagsIn(html).filter((tag) => ["a", "img", "script", "details"].includes(tag))).toEqual([]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 150 });
  });
});
