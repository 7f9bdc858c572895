import { captures, type Ecosystem } from "./ecosystem.js";

/** The flags that change what is compiled. */
const BUILD_FLAGS =
  /(?<=^| )--?((race|trimpath|cover)(?= |$)|(tags|cover(mode|pkg|profile))[= ]("[^"]*"|'[^']*'|\S+))/g;

export const go: Ecosystem = {
  manifests: ["go.mod"],
  inputs: ["go.work"],
  dependenciesIn: (path, text) =>
    /(^|\/)go\.mod$/.test(path) ? captures(text, /^(?:require |\s+)(\S+) v\S+(?!.*indirect)/gm) : [],
  lockFiles: ["go.sum", "go.work.sum"],
  downloads: ["go/pkg/mod", ".cache/go-build"],
  registry: {
    manifests: ["go.mod"],
    name: /^([a-z\d][a-z\d-]*\.)+[a-z]+(\/\w[\w.~-]*)+(@\w[\w.+-]*)?$/,
    example: "golang.org/x/text@v0.14.0",
    managers: [
      {
        program: "go",
        // `go mod tidy` would remove a module that nothing imports yet.
        add: (words) =>
          `go get ${words} && echo "Once the code imports it, call install with no packages to tidy go.mod."`,
      },
    ],
  },
  unlock: [[/\bgo mod download\b/g, "go mod tidy && if [ -f vendor/modules.txt ]; then go mod vendor; fi"]],
  programs: /^(go|gotestsum)$/,
  installs: /^go mod download\b/,
  steps: () => ({ setup: ["go mod download"], ci: ["go vet ./...", "go test ./..."] }),
  // This fills Go's build cache, or every check would compile the standard library. The cache is keyed by content, so
  // it cannot go stale. With `-exec true` the tests are built and not run.
  download([program, verb, ...rest]) {
    if (program !== "go" || !/^(test|vet|mod|build)$/.test(verb ?? "")) return null;
    const build = verb === "test" ? "test -count=1 -exec true" : "vet";
    const flags = (rest.join(" ").match(BUILD_FLAGS) ?? []).map((flag) => flag.replace(/^-+coverprofile.*/, "-cover"));
    return `timeout 300 go ${[build, ...flags].join(" ")} ./... >/dev/null 2>&1`;
  },
};
