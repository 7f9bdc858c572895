import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { start } from "../lib/index.js";

await start("doctor", resolve(fileURLToPath(import.meta.url), "../../.."));
