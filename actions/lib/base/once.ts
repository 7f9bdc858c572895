/** Keeps the first result. After a failure, the next call tries again. */
export function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () =>
    (made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    }));
}

/** Keeps one result for each key. Unlike `once`, it keeps a failure too. */
export class Memo<T> {
  private readonly made = new Map<string, Promise<T>>();

  get(key: string, make: () => Promise<T>): Promise<T> {
    const result = this.made.get(key) ?? make();
    this.made.set(key, result);
    return result;
  }
}
