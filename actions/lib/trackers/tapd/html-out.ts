import type { Nodes, Table } from "mdast";
import { withoutMentions } from "../../report/escape.js";
import { treeOf } from "../external/markdown.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** TAPD may drop an emoji that it is sent as a character, so that goes as a number. */
const escaped = (text: string) =>
  text.replace(
    /[&<>\p{Extended_Pictographic}\u{fe0f}\u{10000}-\u{10ffff}]/gu,
    (char) => ENTITIES[char] ?? `&#${char.codePointAt(0)};`,
  );

const attribute = (name: string, value: string) => ` ${name}="${escaped(value).replaceAll('"', "&quot;")}"`;

const tag = (name: string, content: string, attributes = "") => `<${name}${attributes}>${content}</${name}>`;

const inside = (node: Nodes): string => ("children" in node ? node.children.map(render).join("") : "");

function table({ children }: Table): string {
  const rows = children.map((row, index) => row.children.map((cell) => tag(index ? "td" : "th", inside(cell))));
  return tag("table", tag("tbody", rows.map((cells) => tag("tr", cells.join(""))).join("")), ' border="1"');
}

const TAGS: Partial<Record<Nodes["type"], string>> = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  emphasis: "em",
  delete: "del",
};

function render(node: Nodes): string {
  switch (node.type) {
    case "text":
      return escaped(withoutMentions(node.value)).replaceAll("\n", "<br>");
    case "break":
      return "<br>";
    case "thematicBreak":
      return "<hr>";
    case "inlineCode":
      return tag("code", escaped(node.value));
    case "code":
      return tag("pre", tag("code", escaped(node.value), node.lang ? attribute("class", `language-${node.lang}`) : ""));
    case "heading":
      return tag(`h${node.depth}`, inside(node));
    case "link":
      return tag("a", inside(node), attribute("href", node.url));
    case "list":
      return tag(node.ordered ? "ol" : "ul", inside(node), (node.start ?? 1) === 1 ? "" : ` start="${node.start}"`);
    case "listItem": {
      const box = typeof node.checked === "boolean" ? `[${node.checked ? "x" : " "}] ` : "";
      const blocks = node.children.map((child, at) =>
        (at === 0 && child.type === "paragraph" ? inside : render)(child),
      );
      return tag("li", box + blocks.join(""));
    }
    case "table":
      return table(node);
    case "footnoteReference":
      return escaped(`[^${node.label}]`);
    default: {
      const name = TAGS[node.type];
      return name ? tag(name, inside(node)) : inside(node);
    }
  }
}

/** Harness's Markdown as TAPD's rich text. Every tag comes from this file, so foreign text stays text. */
export const htmlFrom = (markdown: string) => render(treeOf(markdown));
