import { z } from "zod";
import { ToolError, type Tool, type ToolContext } from "./tool.js";

const MAX_NOTE = 2000;

const schema = z.object({ text: z.string(), open: z.boolean().optional() });

export function noteTool({ onNote }: ToolContext): Tool<z.infer<typeof schema>> {
  return {
    name: "note",
    description: "Record a decision, or with `open` an open point.",
    schema,
    run({ text, open = false }) {
      if (text.trim() === "" || text.length > MAX_NOTE) {
        return Promise.reject(new ToolError("INVALID_INPUT", `Write a note of 1 to ${MAX_NOTE} characters.`));
      }
      onNote(text, open);
      return Promise.resolve("Noted.");
    },
  };
}
