// Atlassian Document Format for the Jira stand-in: the means to write it, and the rules by which Jira refuses it.
export const node = (type, content, attrs) => ({ type, ...(attrs && { attrs }), ...(content && { content }) });
export const text = (value, ...marks) => ({
  type: "text",
  text: value,
  ...(marks.length > 0 && { marks: marks.map((mark) => (typeof mark === "string" ? { type: mark } : mark)) }),
});
export const p = (...content) =>
  node(
    "paragraph",
    content.map((one) => (typeof one === "string" ? text(one) : one)),
  );
export const doc = (...content) => ({ type: "doc", version: 1, content });

/** What the editor makes of typed text, in which backticks make code. A document is taken as it is. */
export function typed(value) {
  if (typeof value !== "string") return value ?? null;
  const line = (one) => one.split("`").flatMap((part, at) => (part ? [at % 2 ? text(part, "code") : text(part)] : []));
  const lines = (block) => block.split("\n").flatMap((one, at) => [...(at ? [node("hardBreak")] : []), ...line(one)]);
  return value === "" ? null : doc(...value.split("\n\n").map((block) => p(...lines(block))));
}

export function shownText({ type, text = "", content = [] }) {
  if (type === "hardBreak") return "\n";
  return text + content.map(shownText).join(["paragraph", "heading"].includes(type) ? "" : "\n");
}

const INLINE = ["text", "hardBreak", "mention", "emoji", "inlineCard", "status", "date"];
const NESTED = ["paragraph", "bulletList", "orderedList", "codeBlock"];
const IN_CELL = [...NESTED, "heading", "blockquote", "rule"];

/** What each node may hold, how many at least, and its attributes. It is narrower than Atlassian's schema, never wider. */
const RULES = {
  doc: { holds: [...IN_CELL, "table"] },
  paragraph: { holds: INLINE },
  heading: { holds: INLINE, attrs: ({ level }) => level >= 1 && level <= 6 },
  codeBlock: { holds: ["text"], attrs: ({ language = "" }) => typeof language === "string" },
  blockquote: { holds: NESTED, least: 1 },
  bulletList: { holds: ["listItem"], least: 1 },
  orderedList: { holds: ["listItem"], least: 1, attrs: ({ order = 1 }) => order >= 0 },
  listItem: { holds: NESTED, least: 1 },
  table: { holds: ["tableRow"], least: 1 },
  tableRow: { holds: ["tableHeader", "tableCell"], least: 1 },
  tableHeader: { holds: IN_CELL, least: 1 },
  tableCell: { holds: IN_CELL, least: 1 },
};

function markProblem({ marks = [] }, parent) {
  const types = marks.map(({ type }) => type);
  const allowed = types.includes("code") ? ["code", "link"] : ["strong", "em", "strike", "link"];
  if (types.some((type) => parent === "codeBlock" || !allowed.includes(type))) return `the marks ${types} in ${parent}`;
  if (new Set(types).size < types.length) return "a mark twice";
  return marks.some(({ type, attrs }) => type === "link" && !attrs?.href) ? "a link to nowhere" : null;
}

/** Null for a valid document. */
export function adfProblem(one, parent) {
  if (parent === undefined && (one?.type !== "doc" || one.version !== 1 || !one.content)) return "no document";
  const { type, content = [], attrs = {}, ...rest } = one;
  if (type === "text") return typeof one.text === "string" && one.text ? markProblem(one, parent) : "an empty text";
  const { holds = [], least = 0, attrs: takes = () => true } = RULES[type] ?? {};
  if (Object.keys(rest).some((key) => key !== "version") || !takes(attrs)) return `the properties of ${type}`;
  if (content.length < least) return `an empty ${type}`;
  if (type === "listItem" && content[0].type.endsWith("List")) return "an item that starts with a list";
  const misplaced = content.find((child) => !holds.includes(child.type));
  if (misplaced) return `${misplaced.type} in ${type}`;
  return content.map((child) => adfProblem(child, type)).find(Boolean) ?? null;
}
