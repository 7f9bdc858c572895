import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Host } from "./host.js";

// Without the hooks in pyenv.d, which fail every `pip install` by rewriting the read-only shims.
const SHIMMED = ["bin", "libexec", "shims", "versions", "version", "plugins"];

/** Their programs on PATH are only shims, which find the real ones through the home folder or this variable. */
const MANAGERS = [
  { variable: "PYENV_ROOT", inHome: ".pyenv", parts: SHIMMED },
  { variable: "RBENV_ROOT", inHome: ".rbenv", parts: SHIMMED },
  { variable: "NODENV_ROOT", inHome: ".nodenv", parts: SHIMMED },
  { variable: "RUSTUP_HOME", inHome: ".rustup", parts: ["toolchains", "settings.toml", "update-hashes"] },
  { variable: "ASDF_DATA_DIR", inHome: ".asdf", parts: ["bin", "lib", "shims", "installs", "plugins"] },
  { variable: "MISE_DATA_DIR", inHome: ".local/share/mise", parts: ["shims", "installs", "plugins"] },
];

export function versionManagers(host: Host): { variable: string; root: string; paths: string[] }[] {
  return MANAGERS.flatMap(({ variable, inHome, parts }) => {
    const root = resolve(host.env[variable] || join(host.home, inHome));
    return existsSync(root) ? [{ variable, root, paths: parts.map((part) => join(root, part)) }] : [];
  });
}
