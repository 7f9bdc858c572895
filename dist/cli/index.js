#!/usr/bin/env node
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { start } from "../lib/index.js";

await start("cli", resolve(fileURLToPath(import.meta.url), "../../.."));
