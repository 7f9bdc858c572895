import type { Ecosystem } from "./ecosystem.js";

export const go: Ecosystem = {
  manifests: ["go.mod"],
  inputs: ["go.sum", "go.work", "go.work.sum"],
  downloads: ["go/pkg/mod", ".cache/go-build"],
  programs: /^(go|gotestsum)$/,
  installs: /^go mod download\b/,
  steps: () => ({ setup: ["go mod download"], ci: ["go vet ./...", "go test ./..."] }),
  // Go's build cache goes by content, so it cannot be stale. Cold, it has every check compile the standard library.
  download: ([program, verb, ...rest]) =>
    program === "go" && /^(test|vet|mod)$/.test(verb ?? "")
      ? `timeout 300 go vet ${rest.includes("-race") ? "-race " : ""}./... >/dev/null 2>&1`
      : null,
};
