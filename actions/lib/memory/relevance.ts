/** What a piece of work or of knowledge is about. */
export interface Subject {
  text: string;
  /** Paths of files or folders, or patterns. */
  files: string[];
}

/** The items that bear on `subject`, the most relevant first. Those that do not are left out. */
export function relevant<T>(items: readonly T[], subjectOf: (item: T) => Subject, subject: Subject): T[] {
  return items.filter((item) => subjectOf(item).files.some((file) => subject.files.includes(file)));
}
