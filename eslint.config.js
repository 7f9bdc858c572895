import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";
import { importsPointDown } from "./scripts/import-rules.js";

const THROUGH_THE_LOG =
  "Foreign text reaches a log only through a Log or actions/cli/print.ts, which make it harmless.";

const NO_WAY_AROUND_FOREIGN_TEXT = {
  files: ["actions/**/*.ts"],
  ignores: ["actions/cli/print.ts", "actions/lib/report/actions-log.ts"],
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
    plugins: { harness: { rules: { "imports-point-down": importsPointDown } } },
    rules: { "harness/imports-point-down": "error" },
  },
  NO_WAY_AROUND_FOREIGN_TEXT,
);
