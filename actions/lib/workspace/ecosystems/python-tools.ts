import { parse } from "smol-toml";
import { z } from "zod";
import { shellWord } from "../../base/text.js";
import type { Project } from "../project.js";
import { captures, uses, valuesUnder } from "./ecosystem.js";

/** A TOML file's values, by dotted path. */
export class Pyproject {
  private constructor(private readonly root: unknown) {}

  static async of(project: Project, path = "pyproject.toml"): Promise<Pyproject> {
    const text = await project.read(path);
    try {
      return new Pyproject(parse(text));
    } catch {
      // The package manager reports a broken manifest better, and to the agent who can mend it.
      return new Pyproject({ project: {} });
    }
  }

  get(path: string): unknown {
    return path.split(".").reduce((table, key) => (table as Record<string, unknown> | undefined)?.[key], this.root);
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  within(path: string): Pyproject {
    return new Pyproject(this.get(path));
  }
}

/** A table lists requirements, groups of them, or (in Poetry and Pipenv) names with their versions. */
function requirementsIn(table: object): unknown[] {
  if (Array.isArray(table)) return table;
  return Object.entries(table).flatMap(([name, value]): unknown[] => (Array.isArray(value) ? value : [name]));
}

function requirementsOf(path: string, text: string): unknown[] {
  if (/(^|\/)(pyproject\.toml|Pipfile)$/.test(path))
    return valuesUnder(parse(text), /^([a-z]+-)?dependencies$|^dependency-groups$|^(dev-)?packages$/).flatMap(
      requirementsIn,
    );
  if (/requirements.*\.txt$/.test(path)) return text.split("\n");
  if (path.endsWith("setup.cfg"))
    return captures(text, /^\w+_requires? *=(.*(?:\n[ \t].*)*)/gm)
      .join("\n")
      .split("\n");
  return captures(text, /_requires? *= *\[((?:[^[\]]|\[\w+\])*)/g).flatMap((list) =>
    captures(list, /["']([^"']+)["']/g),
  );
}

export function pythonDependencies(path: string, text: string): string[] {
  const names = requirementsOf(path, text).map(
    (each) => typeof each === "string" && /^\w[\w.-]*/.exec(each.trim())?.[0],
  );
  return names.flatMap((name) => (name ? [name.toLowerCase().replace(/[._]/g, "-")] : []));
}

/** Hosted runners lack most of these. Each gets its own venv, since Harness must not change the system's Python. */
export const PYTHON_TOOLS = ["uv", "poetry", "pdm", "hatch", "tox", "nox", "pipx", "pipenv"];

/** The venv lives in the home folder, and `.venv` links to it. Inside the checkout, linters would walk through it. */
export const HOME_VENV = ".local/share/venv";

/** Where pip finds build backends when it has no network. */
export const WHEELS = "$HOME/.cache/pip/backends";

const UV_OPTION_WITH_VALUE =
  /^(-p|-w|--(python|from|with(-\w+)?|(only-|no-)?group|(no-)?extra|package|project|directory|resolution|index|env-file))$/;

function installTool(name: string): string {
  const venv = `"$HOME/.local/share/${name}-tool"`;
  const install = `python3 -m venv ${venv} && ${venv}/bin/pip install --quiet ${name}`;
  const link = `mkdir -p "$HOME/.local/bin" && ln -sf ${venv}/bin/${name}${name === "uv" ? "{,x}" : ""} "$HOME/.local/bin/"`;
  return `${name} --version >/dev/null 2>&1 || { ${install} && ${link}; }`;
}

export async function pythonTools(project: Project, { setup, ci }: { setup: string; ci: string }): Promise<string[]> {
  const both = `${setup}\n${ci}`;
  const starts = (name: string) => new RegExp(`(^|[;&|(])\\s*(\\w+=\\S* +)*${name}($|[\\s;)])`, "m").test(both);
  const isInstalledBySetup = (name: string) =>
    new RegExp(`(pip3?|pipx|tool) install.* ['"]?${name}\\b(?!-)`).test(setup);
  const tools = PYTHON_TOOLS.filter((name) => starts(name === "uv" ? "uvx?" : name) && !isInstalledBySetup(name));
  const steps = tools.map(installTool);
  const needsVenv = uses(setup, "pip3?") && !/\b(-m venv|virtualenv|uv venv)\b|-m venv/.test(setup);
  if (needsVenv) steps.push(`[ -d .venv ] || { python3 -m venv ~/${HOME_VENV} && ln -sfn ~/${HOME_VENV} .venv; }`);
  // These build the package as they run, in an environment that pip fills anew each time.
  if (uses(ci, "tox|nox|-m build")) {
    const requires = (await Pyproject.of(project)).get("build-system.requires");
    const declared = z.array(z.string()).catch([]).parse(requires);
    const backends = [...declared, "setuptools", "wheel", "editables"].map(shellWord).join(" ");
    steps.push(`python3 -m pip download --quiet --dest "${WHEELS}" ${backends} || true`);
  }
  return steps;
}

/** mypy trusts a file of the same size and second. No later checkout has this date, so it compares their contents. */
const BACKDATE_SOURCES = "git ls-files -z ':/*.py' ':/*.pyi' | xargs -0 touch -c -t 200101010000";

/** A command that downloads whatever these words would download. It keeps a launcher such as `uv run --group test`. */
export function pythonDownload(words: string[]): string | null {
  const launcher = /^(uvx|(uv tool|uv|poetry|pdm|pipx) run|python[\d.]* -I?m) /.exec(words.join(" "))?.[1] ?? "";
  let at = launcher === "" ? 0 : launcher.split(" ").length;
  while (words[at]?.startsWith("-")) at += UV_OPTION_WITH_VALUE.test(words[at] ?? "") ? 2 : 1;
  const start = words.slice(0, at);
  const [program = "", ...rest] = words.slice(at);
  const own = rest.includes("--") ? rest.slice(0, rest.indexOf("--")) : rest;
  const line = (...ending: string[]) => [...start, ...ending].join(" ");

  // This fills mypy's cache, or every check would analyse the dependencies again.
  if (program === "mypy" && !rest.some((word) => /^--(cache-dir|junit-xml|\S+-report)/.test(word)))
    return `${BACKDATE_SOURCES} && ${line(program, ...rest)} >/dev/null`;
  if (program === "tox") return line(program, ...own, "--notest");
  if (program === "nox") return line(program, ...own, "--install-only");
  if (program === "pre-commit") return line(program, "install-hooks");
  if (program === "hatch" && rest[0] === "test") return line(program, ...own, "--", "--version");
  if (program === "hatch" && rest[0] === "fmt") return line(program, "env", "create", "hatch-static-analysis");
  if (program === "hatch" && rest[0] === "run") {
    const environment = rest.find((word) => /^[\w.-]+:/.test(word))?.replace(/:.*/, ":") ?? "";
    return line(program, "run", ...rest.filter((word) => word.startsWith("+")), `${environment}true`);
  }
  if (launcher === "uv run") return words.includes("--no-sync") ? null : line("true");
  if (/^(uvx|uv tool|pipx)/.test(launcher)) return line(program, "--version");
  return program === "uv" && rest[0] === "build" ? 'uv build --quiet --out-dir "$(mktemp -d)"' : null;
}
