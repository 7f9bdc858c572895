import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const ROOMS = ["agent", "memory", "model", "report", "state", "tracker", "workspace"];

/** Imports point down. A room may name another room's types, but only a stage joins their code. */
function mayNotImport(folder, folders, { allowTypeImports }) {
  const pattern = {
    regex: `^(\\.\\./)+(${folders.join("|")})/`,
    allowTypeImports,
    message: "Imports point down: entry points, stages, rooms, then run/, config/ and git/.",
  };
  return {
    files: [`actions/lib/${folder}/**`],
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns: [pattern] }] },
  };
}

export default defineConfig(
  { ignores: ["dist", ".build", ".tools"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["actions/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  ROOMS.map((room) =>
    mayNotImport(room, ["stages", ...ROOMS.filter((other) => other !== room)], { allowTypeImports: true }),
  ),
  ["run", "config", "git"].map((base) => mayNotImport(base, ["stages", ...ROOMS], { allowTypeImports: false })),
);
