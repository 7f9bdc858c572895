import { z } from "zod";
import { ToolError, type Tool, type ToolContext } from "./tool.js";

const MAX_NOTE = 2000;

const schema = z.object({ text: z.string() });

export function noteTool({ onNote }: ToolContext): Tool<z.infer<typeof schema>> {
  return {
    name: "note",
    description: "Record a decision or an open point.",
    schema,
    run({ text }) {
      if (text.trim() === "" || text.length > MAX_NOTE) {
        return Promise.reject(new ToolError("INVALID_INPUT", `Write a note of 1 to ${MAX_NOTE} characters.`));
      }
      onNote(text);
      return Promise.resolve("Noted.");
    },
  };
}
