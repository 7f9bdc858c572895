import { quote } from "../../agent/prompt-text.js";
import { readThroughLinks } from "../../git/linked-files.js";
import { lessonLine, LESSONS_DIR, lessonsFor, lessonsIn, type LessonFile } from "../../memory/lessons.js";
import type { Subject } from "../../memory/relevance.js";
import type { Role } from "../../run/protocol.js";
import type { Job } from "../job/job.js";

/** Like the config, lessons come from the default branch: only what people merged counts. */
async function pinnedLessons({ host, run, config }: Job): Promise<LessonFile[]> {
  const { lessons, problems } = lessonsIn(await readThroughLinks(host.git, run.config_commit, LESSONS_DIR));
  const room = config.learn.max_prompt_chars;
  for (const { path } of lessons.filter((lesson) => lessonLine(lesson).length >= room)) {
    problems.push(`The lesson ${path} is left out. Shorten it, or raise learn.max_prompt_chars (${room}).`);
  }
  for (const problem of problems) host.log.warn(problem);
  return lessons;
}

export async function lessonsSection(job: Job, role: Role, subject: Subject): Promise<string> {
  const room = job.config.learn.max_prompt_chars;
  if (room === 0) return "";
  const lessons = lessonsFor(await job.once("lessons", () => pinnedLessons(job)), role, subject, room);
  return quote("Lessons that the maintainers approved", lessons.map(lessonLine));
}
