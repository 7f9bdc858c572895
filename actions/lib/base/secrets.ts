/** Shorter values, such as the placeholder key of a local server, would match ordinary words. */
export const SHORTEST_SECRET = 8;

/**
 * Base64 encodes three bytes at a time, so a secret inside a longer text, such as `user:token`, has three possible
 * encodings. The characters at each end also depend on the neighbouring bytes, and are left out.
 */
function base64Forms(value: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(value)]);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** The ways in which a secret can appear in output: plain, in JSON, in a URL and in Base64. */
export function encodingsOf(value: string): string[] {
  const whole = [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    Buffer.from(value).toString("base64"),
  ];
  return [...whole, ...base64Forms(value)];
}

/** The secrets that this process knows, kept so that they can be removed from everything it writes. */
export class Secrets {
  private forms: string[] = [];

  add(value: string | undefined): void {
    if (value === undefined || value.length < SHORTEST_SECRET) return;
    this.forms = [...new Set([...this.forms, ...encodingsOf(value)])].sort((a, b) => b.length - a.length);
  }

  redact(text: string): string {
    return this.forms.reduce((rest, form) => rest.replaceAll(form, "***"), text);
  }

  /** A copy of JSON data with each string redacted, before any escaping or cutting can disguise a secret. */
  redactAll<T>(data: T): T {
    const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? this.redact(value) : value));
    return JSON.parse(json) as T;
  }

  foundIn(content: string | Buffer): boolean {
    return this.forms.some((form) => content.includes(form));
  }
}
