import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { markdownFrom } from "../../../actions/lib/trackers/tapd/html-in.js";
import { htmlFrom } from "../../../actions/lib/trackers/tapd/html-out.js";
import { treeOf } from "../../../actions/lib/trackers/external/markdown.js";

const read = (html) => markdownFrom(html, { site: "https://www.tapd.cn", workspace: "7" });
const IMAGE = "![](https://www.tapd.cn/tfl/a.png?workspace_id=7)";

describe("rich text in", () => {
  test.each([
    [
      "<h2>背景</h2><p><b>注意：</b>请用 user_id<br>登录</p><p>&nbsp;</p><div><br></div>",
      "## 背景\n\n**注意：**请用 user_id\n登录",
    ],
    ["<ol start=3><li><p>一</p><ul><li>甲</li></ul></li><li>二</li></ol>", "3. 一\n   - 甲\n4. 二"],
    ["<ul><li><p>a</p><p>b</p></li><li><input type=checkbox checked>c</li></ul>", "- a\n\n  b\n- [x] c"],
    ['<pre><code class="language-py">if a &lt; b:<br>  go()</code></pre>', "```py\nif a < b:\n  go()\n```"],
    ["<div>if a:</div><div>&nbsp;&nbsp;go()</div>", "if a:\n\n  go()"],
    [
      "<table><caption>表</caption><tr><th colspan=2>a|b<tr><td><p>1</p><p>2</p><td><ul><li>x<li>y</ul></table>",
      "表\n\n| a\\|b | |\n| - | - |\n| 1 2 | x y |",
    ],
    ['<b class="at-who" data-userid="ann">@ann(安)</b> 看', "@ann(安) 看"],
    [
      '<a href="/7/x?a=1&amp;b=2" title="unseen">it</a> <a href="javascript:x">js</a>',
      "[it](https://www.tapd.cn/7/x?a=1&b=2) js",
    ],
    ['<img src="/tfl/a.png"><img src="//file.tapd.cn/compress/compress_img/700?src=/tfl/a.png">', IMAGE + IMAGE],
    [
      '<img src="https://a.test/tfl/a.png"> <img src="data:image/png;base64,AA">',
      "![](https://a.test/tfl/a.png) (an image that has no address)",
    ],
    ["<b><p>a</p><p>b</p></b><table><tr><th>c<table><tr><td>d<td>e</table></table>", "a\n\nb\n\n| c d e |\n| - |"],
    [
      "<table><tr><td>角色<td>权限<tr><td rowspan=3><b>admin</b><td>read<tr><td>write</table>",
      "| 角色 | 权限 |\n| - | - |\n| **admin** | read |\n| **admin** | write |",
    ],
    [
      `<table><tr><td>a<td rowspan=2>${"b".repeat(300)}<tr><td>c</table><table></table>`,
      `| a | ${"b".repeat(300)} |\n| - | - |\n| c | (as above) |`,
    ],
    ['<p>Keep <span style="color:red; TEXT-DECORATION: line-through">a <s>b</s></span>.</p>', "Keep ~~a b~~."],
    ['<p style="text-decoration-line: underline line-through">a <code>b</code></p>', "~~a `b`~~"],
    ['<p style="text-decoration: underline; x: line-through">a</p>', "a"],
    ["<s>a<ul> <li><input type=checkbox>b</li> </ul></s>", "~~a~~\n\n- [ ] ~~b~~"],
    ['<table><tr><th>a<tr style="text-decoration:line-through"> <td>b</table>', "| a |\n| - |\n| ~~b~~ |"],
    ["<pre>go(<del>a, </del>b)</pre>", "```\ngo(~~a, ~~b)\n```"],
    ["no tags\nbut lines", "no tags\nbut lines"],
    ["<p>&lt;!-- a --&gt; ![b](c) `d`</p>", "\\<!-- a --> ![b]\\(c) \\`d\\`"],
    ["<p data-mdast=ignore style='font-size:0.9em;opacity:0.5'>seen</p>", "seen"],
  ])("%s", (html, markdown) => expect(read(html)).toBe(markdown));

  test("what a reader cannot see is left out", () => {
    const styles = [
      "DISPLAY : none !important",
      "color:red;visibility:hidden",
      "font-size:0px",
      "opacity:0",
      "display:/**/none",
    ];
    const unseen = [
      ...["script", "style", "template", "noscript", "iframe"].map((tag) => `<${tag}>x</${tag}>`),
      ...styles.map((style) => `<span style="${style}">x</span>`),
      '<!-- x --><i hidden>x</i><i hidden="until-found">x</i><input type=hidden value=x>',
    ].join("");
    expect(read(`<p>a${unseen}b</p><pre>c${unseen}d</pre>`)).toBe("ab\n\n```\ncd\n```");
  });

  test.each([
    ["nested too deeply", "<div>".repeat(200_000)],
    ["too many parts", "<br>".repeat(200_000)],
    ["too long", "a".repeat(9_000_000)],
    ["too large a table", "<table><tr><td colspan=999999999>a</table>"],
  ])("a text that is or has %s is refused", (words, html) => {
    expect(() => read(html)).toThrow(
      expect.objectContaining({ code: "config", message: expect.stringContaining(words) }),
    );
  });

  test("a long text and a deep one within the limits are read", () => {
    expect(read(`<p>${"字 ".repeat(100_000)}</p>`)).toHaveLength(199_999);
    expect(read("<b>a<i>b<s>c<a href=/x>d</a>".repeat(35))).toContain("d");
    expect(read(`${"<blockquote><ul><li>".repeat(35)}deep`)).toContain("deep");
  });
});

describe("Markdown out", () => {
  test("foreign text stays text, and mentions nobody", () => {
    expect(
      htmlFrom('<b class="at-who">@ann</b> [a](javascript:x) [b](https://a.test/"x) 🎉\n\n```"x\n</pre>\n```'),
    ).toBe(
      '<p>&lt;b class="at-who"&gt;@\u2060ann&lt;/b&gt; a <a href="https://a.test/&quot;x">b</a> &#127881;</p>' +
        '<pre><code class="language-&quot;x">&lt;/pre&gt;</code></pre>',
    );
  });

  test("a comment reads back as it was written", () => {
    const markdown = [
      "### Harness: 完成",
      "**a** *b* ~~c~~ `d` @ann [e](https://a.test/)\nnext",
      "- one\n  - two",
      "2. three",
      "> quoted",
      "| a | b |\n| - | - |\n| 1 | `2` |",
      "```json\n{}\n```",
    ].join("\n\n");
    expect(read(htmlFrom(markdown))).toBe(markdown);
  });

  test("a block of code reads back the same", () => {
    const pieces = [...' \t\n<>&"\\`中🎉\u00a0', "&amp;", "</pre>", "<!--", "@a", "@\u2060a", "```"];
    const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (all) => {
      const [code, fence] = [`${all.join("")}.`, "`".repeat(40)];
      expect(treeOf(read(htmlFrom(`${fence}\n${code}\n${fence}`))).children).toMatchObject([{ value: code }]);
    });
    fc.assert(property, { seed: 18, numRuns: 200 });
  });
});
