import { z } from "zod";

export const projectsSchema = z.array(z.strictObject({ name: z.string() })).default([]);
