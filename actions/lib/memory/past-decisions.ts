import type { KnowledgeEntry } from "./knowledge.js";
import { relevant, type Subject } from "./relevance.js";

export interface PastDecision extends Subject {
  issue_id: string;
  title: string;
  url: string | null;
  finished_at: string;
}

/** What earlier runs settled, ready to be searched. */
export class PastDecisions {
  private readonly items: { decision: PastDecision; subject: Subject }[];

  constructor(entries: KnowledgeEntry[]) {
    // Newest first, which is how the ranking then breaks a tie.
    this.items = entries
      .toSorted((a, b) => Date.parse(b.finished_at) - Date.parse(a.finished_at))
      .flatMap(({ issue_id, title, url, finished_at, decisions }) =>
        decisions.map(({ text, files }) => ({
          decision: { text, files, issue_id, title, url, finished_at },
          subject: { text: `${text}\n${title}`, files },
        })),
      );
  }

  get size(): number {
    return this.items.length;
  }

  /** The most relevant first. Of a decision that several runs repeated, only the best match is given. */
  about(subject: Subject): PastDecision[] {
    const seen = new Set<string>();
    return relevant(this.items, (item) => item.subject, subject)
      .map(({ decision }) => decision)
      .filter(({ text }) => !seen.has(text) && seen.add(text));
  }

  /** For a few words and paths that someone typed. A file's name alone stands for each known path that ends in it. */
  search(words: string[]): PastDecision[] {
    const all = [...new Set([...words, ...words.flatMap((word) => word.split(/[\s,`"']+/))])];
    const paths = all.filter((word) => /[/\\*]|\.\w/.test(word));
    const known = paths.length === 0 ? [] : [...new Set(this.items.flatMap(({ subject }) => subject.files))];
    const named = known.filter((file) => paths.some((path) => file.endsWith(`/${path}`)));
    // The folders in a path would match, as words, all that lies anywhere near it.
    const text = all.filter((word) => !/[/\\*]/.test(word)).map((word) => word.replace(/(?<=\w)\.[a-z]{1,4}$/, ""));
    return this.about({ text: text.join(" "), files: [...all, ...named] });
  }
}
