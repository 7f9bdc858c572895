import { section } from "../types.js";

export const mcpSection = section({});
