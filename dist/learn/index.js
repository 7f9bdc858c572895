import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { start } from "../lib/index.js";

await start("learn", resolve(fileURLToPath(import.meta.url), "../../.."));
