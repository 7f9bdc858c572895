import { isMap, parseDocument, stringify } from "yaml";
import { z } from "zod";
import { quote } from "../../agent/prompt-text.js";
import { Failure, messageOf } from "../../base/failure.js";
import type { Config } from "../../config/schema.js";
import type { Git } from "../../git/git.js";
import { readThroughLinks } from "../../git/linked-files.js";
import type { Log } from "../../report/log.js";
import { GUIDANCE_DIR } from "../../run/names.js";
import { ROLES, type Role } from "../../run/protocol.js";
import { relevant, type Subject } from "../memory/relevance.js";

export const LESSONS_DIR = `${GUIDANCE_DIR}/lessons`;

const LARGEST_FILE_BYTES = 16_000;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const OWN_KEY = /^(paths|roles|runs)[ \t]*:/im;

interface Lesson {
  text: string;
  /** Empty for the whole repository. */
  paths: string[];
  /** Empty for every role. */
  roles: Role[];
  runs: string[];
}

export interface LessonFile extends Lesson {
  path: string;
}

/** A comma within braces belongs to its pattern. */
const itemsIn = (line: string) => line.split(/[,，](?![^{]*\})/).flatMap((item) => item.trim() || []);
const list = (key: string) =>
  z.union([z.string().transform(itemsIn), z.array(z.string())], `\`${key}\` must be a list.`).default([]);

const role = z
  .string()
  .toLowerCase()
  .pipe(z.enum(ROLES, { error: ({ input }) => `"${String(input)}" is no role. Choose from ${ROLES.join(", ")}.` }));

const fieldsSchema = z.object({ paths: list("paths"), roles: list("roles").pipe(z.array(role)), runs: list("runs") });

function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Failure("config", "It is not UTF-8 text. Save it as UTF-8.");
  }
}

/** Null for text that only looks like front matter, such as prose between two horizontal rules. */
function fieldsIn(source: string): object | null {
  const document = parseDocument(source.replaceAll("\u00a0", " "), { schema: "failsafe", logLevel: "error" });
  try {
    if (document.errors[0]) throw document.errors[0];
    if (document.contents === null) return {};
    if (!isMap(document.contents)) throw new Error("It holds no `key: value` lines");
    return Object.fromEntries(Object.entries(document.toJS() as object).map(([k, value]) => [k.toLowerCase(), value]));
  } catch (error) {
    if (!OWN_KEY.test(source)) return null;
    const reason = messageOf(error).replace(/:?\n[^]*/, "");
    throw new Failure("config", `Its front matter is not valid YAML: ${reason}. Put quotes around each pattern.`);
  }
}

function parseLesson(bytes: Buffer): Lesson {
  if (bytes.length > LARGEST_FILE_BYTES) {
    throw new Failure("config", `It is over ${LARGEST_FILE_BYTES} bytes. Split it into short lessons.`);
  }
  const whole = decode(bytes);
  const block = FRONT_MATTER.exec(whole);
  if (block === null && /^\s*---/.test(whole) && OWN_KEY.test(whole)) {
    throw new Failure("config", "Its front matter is never closed. End it with a line of `---`.");
  }
  const fields = block && fieldsIn(block[1]!);
  const parsed = fieldsSchema.safeParse(fields ?? {});
  if (!parsed.success) throw new Failure("config", parsed.error.issues.map(({ message }) => message).join(" "));
  return { ...parsed.data, text: whole.slice(block && fields ? block[0].length : 0).trim() };
}

/** The lessons among `files`. A file that does not load is reported in `problems`, and does not affect the others. */
export function lessonsIn(files: ReadonlyMap<string, Buffer>): { lessons: LessonFile[]; problems: string[] } {
  const lessons: LessonFile[] = [];
  const problems: string[] = [];
  for (const [path, bytes] of files) {
    if (!path.startsWith(`${LESSONS_DIR}/`) || /\/(\.[^/]*|readme(\.md)?)$/i.test(path)) continue;
    try {
      if (!/\.(md|markdown)$/i.test(path)) throw new Failure("config", "End its name with .md.");
      const lesson = parseLesson(bytes);
      if (lesson.text !== "") lessons.push({ ...lesson, path });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push(`The lesson ${path} is left out. ${error.message}`);
    }
  }
  return { lessons, problems };
}

export function lessonFileText({ text, paths, roles, runs }: Lesson): string {
  const fields = Object.entries({ paths, roles, runs }).filter(([, items]) => items.length > 0);
  return `---\n${stringify(Object.fromEntries(fields), { lineWidth: 0 })}---\n\n${text}\n`;
}

function lessonLine({ text, paths }: Lesson): string {
  return `- ${paths.length > 0 ? `(${paths.join(", ")}) ` : ""}${text.replaceAll("\n", "\n  ")}`;
}

/** The role's lessons that are relevant to `subject`, then those for the whole repository, as many as fit whole. */
export function lessonsFor<T extends Lesson>(lessons: T[], role: Role, subject: Subject, maxChars: number): T[] {
  const own = lessons.filter(({ roles }) => roles.length === 0 || roles.includes(role));
  const ranked = relevant(own, ({ text, paths }) => ({ text, files: paths }), subject);
  const general = own.filter(({ paths }) => paths.length === 0);
  let remaining = maxChars;
  return [...new Set([...ranked, ...general])].filter((lesson) => {
    const size = lessonLine(lesson).length + 1;
    if (size > remaining) return false;
    remaining -= size;
    return true;
  });
}

/** Like the config, lessons come from the default branch: only what people merged counts. */
export async function approvedLessons(
  git: Git,
  log: Log,
  { commit, config }: { commit: string; config: Config },
): Promise<LessonFile[]> {
  if (config.learn.max_prompt_chars === 0) return [];
  const { lessons, problems } = lessonsIn(await readThroughLinks(git, commit, LESSONS_DIR));
  const maxChars = config.learn.max_prompt_chars;
  for (const { path } of lessons.filter((lesson) => lessonLine(lesson).length >= maxChars)) {
    problems.push(`The lesson ${path} is left out. Shorten it, or raise learn.max_prompt_chars (${maxChars}).`);
  }
  for (const problem of problems) log.warn(problem);
  return lessons;
}

export function lessonsSection(lessons: LessonFile[], role: Role, subject: Subject, maxLength: number): string {
  return quote("Lessons that the maintainers approved", lessonsFor(lessons, role, subject, maxLength).map(lessonLine));
}
