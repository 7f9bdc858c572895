import { parse } from "smol-toml";
import { addWith, valuesUnder, type BuildTool, type Ecosystem } from "./ecosystem.js";

const cargo: BuildTool = {
  program: "cargo",
  callers: "cargo|make|just",
  // A build script always runs again, since it may read files that it does not declare.
  sources: ["*.rs", ":!*build.rs", ":!build/"],
  build: `
arguments=() subcommand=
for argument; do
  arguments+=("$argument")
  [[ $subcommand || $argument == [-+]* ]] && continue
  subcommand=$argument
  case $subcommand in
    test | t | bench) [[ " $* " == *" --no-run "* ]] || arguments+=(--no-run) ;;
    run | r | fmt | miri | nextest | fuzz) exit 0 ;;
  esac
done
exec "$real" "\${arguments[@]}"`,
  // Cargo links each program from its hashed name again, even when it has nothing to build.
  keep: `
find . -name .rustc_info.json -printf '%h\\n' -o -name .git -prune | while IFS= read -r target; do
  [[ -d $target && $target != . ]] || continue
  find "$target" \\( -name deps -o -name build -o -name .fingerprint -o -name incremental -o -name CACHEDIR.TAG \\) -prune \\
    -o ! -type d -regextype egrep ! -regex '.*(-[0-9a-f]{16}[^/]*|rustc_info.json)' -exec rm {} +
  echo "$target" >>"$kept/targets"
  mkdir -p "$kept/$target" && cp -a "$target/." "$kept/$target" && rm -rf "$target"
done`,
  restore: `
if [[ -s $kept/targets && ! " $* " =~ \\ (fmt|fetch|add|metadata|tree|--version|-V)\\  ]] && mkdir ~/.cargo-restored 2>/dev/null; then
  date_sources
  while IFS= read -r target; do
    [[ -e $GITHUB_WORKSPACE/$target ]] || cp -a "$kept/$target" "$GITHUB_WORKSPACE/$target" 2>/dev/null
  done <"$kept/targets"
fi`,
};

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
  buildTool: cargo,
  installs: /^cargo fetch\b/,
  steps: (project) => ({
    setup: [project.has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch"],
    ci: ["cargo test --workspace"],
  }),
  download: (words) =>
    words[0] === "cargo" ? `cargo fetch${/ --manifest-path[ =]\S+/.exec(words.join(" "))?.[0] ?? ""}` : null,
};
