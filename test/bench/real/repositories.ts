/** Public repositories at fixed commits. The benchmark's change adds a comment to the end of `file`. */
export const REPOSITORIES = [
  { name: "expressjs/cors", commit: "5317ebe670", file: "lib/index.js", ecosystem: "npm" },
  { name: "unjs/scule", commit: "8f56148d82", file: "src/index.ts", ecosystem: "pnpm" },
  { name: "pytest-dev/iniconfig", commit: "71901257f6", file: "src/iniconfig/__init__.py", ecosystem: "Python" },
  { name: "python-poetry/cleo", commit: "8c3f1bbf82", file: "src/cleo/color.py", ecosystem: "Python" },
  { name: "spf13/pflag", commit: "5fdac2d16c", file: "bool.go", ecosystem: "Go" },
  { name: "google/uuid", commit: "2d3c2a9cc5", file: "uuid.go", ecosystem: "Go" },
  { name: "dtolnay/itoa", commit: "1577ed9013", file: "src/lib.rs", ecosystem: "Rust" },
  { name: "chronotope/humantime", commit: "76c8929b4c", file: "src/lib.rs", ecosystem: "Rust" },
  {
    name: "zafarkhaja/jsemver",
    commit: "75b5abe97c",
    file: "src/main/java/com/github/zafarkhaja/semver/Version.java",
    ecosystem: "Maven",
  },
  { name: "DaveGamble/cJSON", commit: "a29814f285", file: "cJSON.c", ecosystem: "CMake" },
];

export const COMPILED = ["Go", "Rust", "Maven", "CMake"];

/** One line, and the blank lines that the language's formatter wants before it. */
export function commentIn(file, text) {
  if (file.endsWith(".py")) return `\n\n# ${text}\n`;
  return file.endsWith(".c") ? `\n/* ${text} */\n` : `\n// ${text}\n`;
}
