// Only the block structure matters here. Inline markup is slow to parse, and a title keeps it as written.
const INLINE = ["attention", "autolink", "codeText", "htmlText", "labelStartImage", "labelStartLink", "labelEnd"];
/** Some shapes of Markdown take quadratic time, and a heading further down than this is no title. */
const SEARCHED_LENGTH = 10_000;

/** The first heading's text, and the Markdown without that heading if it was the first thing there. */
export async function firstHeading(markdown: string): Promise<{ title: string; rest: string } | null> {
  const { fromMarkdown } = await import("mdast-util-from-markdown");
  const top = markdown.slice(0, `${markdown}\n`.lastIndexOf("\n", SEARCHED_LENGTH) + 1);
  const blocks = fromMarkdown(top, { extensions: [{ disable: { null: INLINE } }] }).children;
  for (const [index, block] of blocks.entries()) {
    if (block.type !== "heading" || block.children.length === 0) continue;
    const title = markdown.slice(
      block.children[0]?.position?.start.offset,
      block.children.at(-1)?.position?.end.offset,
    );
    // Markdown makes a heading of any paragraph that has a `---` right below it, where people mean a rule.
    const underlined = block.position?.start.line !== block.position?.end.line;
    if (underlined && (index > 0 || title.includes("\n"))) continue;
    return { title, rest: index === 0 ? markdown.slice(block.position?.end.offset) : markdown };
  }
  return null;
}
