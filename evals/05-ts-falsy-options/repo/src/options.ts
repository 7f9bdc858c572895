export interface Options {
  retries: number;
  prefix: string;
  colour: boolean;
}

export function withDefaults(given: Partial<Options>): Options {
  return {
    retries: given.retries || 3,
    prefix: given.prefix || "app",
    colour: given.colour || true,
  };
}
