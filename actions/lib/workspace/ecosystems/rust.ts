import { parse } from "smol-toml";
import { addWith, valuesUnder, type Ecosystem } from "./ecosystem.js";

export const rust: Ecosystem = {
  manifests: ["Cargo.toml"],
  inputs: [".cargo/", "rust-toolchain*"],
  dependenciesIn: (path, text) =>
    /(^|\/)Cargo\.toml$/.test(path)
      ? valuesUnder(parse(text), /^((dev|build)-)?dependencies$/).flatMap(Object.keys)
      : [],
  downloads: [".cargo/registry", ".cargo/git"],
  offlineEnv: { CARGO_NET_OFFLINE: "true" },
  registry: {
    manifests: ["Cargo.toml"],
    name: /^\w[\w-]*(@[\d^~<>=*][\w.,^~<>=*+-]*)?$/,
    example: "name@1.2",
    managers: [
      { program: "cargo", add: (words, dev) => `${addWith("cargo add", "--dev")(words, dev)} && cargo fetch` },
    ],
  },
  programs: /^cargo$/,
  installs: /^cargo fetch\b/,
  steps: (project) => ({
    setup: [project.has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch"],
    ci: ["cargo test --workspace"],
  }),
  download: (words) =>
    words[0] === "cargo" ? `cargo fetch${/ --manifest-path[ =]\S+/.exec(words.join(" "))?.[0] ?? ""}` : null,
};
