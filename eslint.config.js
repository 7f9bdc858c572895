import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const ROOMS = ["agent", "legacy", "memory", "model", "report", "state", "tracker", "workspace"];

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

const THROUGH_THE_LOG =
  "Foreign text reaches a log only through a Log or actions/cli/print.ts, which make it harmless.";

const NO_WAY_AROUND_FOREIGN_TEXT = {
  files: ["actions/**/*.ts"],
  ignores: ["actions/cli/print.ts", "actions/lib/report/actions-log.ts", "actions/lib/agent/foreign-text.ts"],
  rules: {
    "no-console": "error",
    "no-restricted-syntax": [
      "error",
      {
        selector: "MemberExpression[object.property.name=/^std(out|err)$/][object.object.name='process']",
        message: THROUGH_THE_LOG,
      },
    ],
    "no-restricted-imports": [
      "error",
      {
        paths: [
          {
            name: "@actions/core",
            importNames: ["info", "debug", "notice", "warning", "error", "setFailed", "group", "startGroup"],
            message: THROUGH_THE_LOG,
          },
        ],
        patterns: [
          { regex: "/(invisible|markdown-spans)\\.js$", message: "Use promptText or quote, in agent/foreign-text.ts." },
        ],
      },
    ],
  },
};

export default defineConfig(
  { ignores: ["dist", ".build", ".tools"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // Tests are not type-checked, so nothing else would catch a missing import.
  { files: ["test/**"], rules: { "no-undef": "error" } },
  {
    files: ["actions/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  NO_WAY_AROUND_FOREIGN_TEXT,
  ROOMS.map((room) =>
    mayNotImport(room, ["stages", ...ROOMS.filter((other) => other !== room)], { allowTypeImports: true }),
  ),
  ["run", "config", "git"].map((base) => mayNotImport(base, ["stages", ...ROOMS], { allowTypeImports: false })),
);
