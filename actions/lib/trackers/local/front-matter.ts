import { isMap, isScalar, parseDocument } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";

const OPENING = /^(?:[ \t]*\n)*---[ \t]*(?=\n|$)/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const RULE_REMEDY = "If the opening `---` is meant as a rule, remove it.";

const names = (key: string) =>
  z
    .union([z.string(), z.array(z.string())], `\`${key}\` must be a name or a list of names.`)
    .transform((value) =>
      typeof value === "string" ? value.split(/[,，]/).flatMap((name) => name.trim() || []) : value,
    )
    .optional();

const fieldsSchema = z.object({
  title: z.string("`title` must be text. Put it in quotes.").trim().optional(),
  labels: names("labels"),
  blocked_by: names("blocked_by"),
  depends_on: names("depends_on"),
});

type Fields = z.infer<typeof fieldsSchema>;

function parseFields(source: string, path: string): Fields {
  if (source.trim() === "") return {};
  const refuse = (cause: string) => new Failure("config", `The front matter of ${path} ${cause}`);
  const invalid = (error: unknown) => {
    const reason = messageOf(error).replace(/:?\n[^]*/, "");
    return refuse(`is not valid YAML: ${reason}. Put quotes around text that holds punctuation. ${RULE_REMEDY}`);
  };

  if (/^\w+:\u00A0/m.test(source)) throw refuse("has a no-break space after a colon. Type an ordinary space there.");

  // The failsafe schema reads every value as text, so the title 1.10 keeps its zero.
  const document = parseDocument(source, { schema: "failsafe", logLevel: "error" });
  if (document.errors.length > 0) throw invalid(document.errors[0]);
  if (!isMap(document.contents)) throw refuse(`holds no \`key: value\` lines. ${RULE_REMEDY}`);

  const title = document.contents.items.find(({ key }) => String(key).toLowerCase() === "title")?.value;
  if (isScalar(title) && title.type === "PLAIN" && title.comment) {
    throw refuse("has a `#` in its title, which YAML reads as the start of a comment. Put the title in quotes.");
  }

  let entries;
  try {
    entries = Object.entries(document.toJS() as object);
  } catch (error) {
    throw invalid(error);
  }
  const parsed = fieldsSchema.safeParse(
    Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase().replace(/[ -]/, "_"), value])),
  );
  if (!parsed.success) throw refuse(`is wrong: ${parsed.error.issues.map(({ message }) => message).join(" ")}`);
  return parsed.data;
}

/** Splits an issue file, whose lines end in LF, into its optional front matter and its Markdown. */
export function splitFrontMatter(text: string, path: string): Fields & { markdown: string } {
  const opening = OPENING.exec(text);
  if (opening === null) return { markdown: text };
  const rest = text.slice(opening[0].length);
  const closing = CLOSING.exec(rest);
  if (closing === null) {
    if (!/^[ \t]*(title|labels|blocked_by|depends_on):/im.test(rest)) return { markdown: text };
    throw new Failure("config", `The front matter of ${path} is never closed. End it with a line of \`---\`.`);
  }
  // The opening is kept as blank lines, so that the line numbers in YAML's errors match the file.
  const source = opening[0].replace("---", "") + rest.slice(0, closing.index);
  return { ...parseFields(source, path), markdown: rest.slice(closing.index + closing[0].length) };
}
