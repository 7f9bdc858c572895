import { z } from "zod";

export const time = z.iso.datetime();
export const count = z.number().int().nonnegative();

// These have defaults, so that a document written before the field existed can still be read.
export const nullable = <T extends z.ZodType>(type: T) => type.nullable().default(null);
export const list = <T extends z.ZodType>(type: T) => z.array(type).default(() => []);
