import { ECOSYSTEMS } from "../../ecosystems/all.js";
import { PYTHON_TOOLS } from "../../ecosystems/python-tools.js";
import { filesWrittenBy, invocationsIn, runsTests } from "../../shell.js";

type Kind =
  | "check"
  /** Installs the project's dependencies. */
  | "install"
  /** Installs or configures something else that a check may need. */
  | "tool"
  /** Checks nothing, or provides what Harness provides in its own way. */
  | "skip"
  /** Changes the checkout, for example to older dependencies. The whole job is left out. */
  | "edit"
  | "publish"
  | "network";

export const PUBLISHES = /\b(publish|deploy|release|upload)/i;

const TASK = String.raw`^((npm|pnpm|yarn|bun)( run)?|make|just|task) `;

/** The first row that a command matches gives its kind. */
const KINDS: [Kind, RegExp][] = [
  [
    "skip",
    /^(sudo|apt(-get)?|dpkg|brew|dnf|yum|apk|nvm|corepack|rustup|cargo (install|binstall)|poetry env use|git submodule)\b/,
  ],
  [
    "skip",
    new RegExp(
      `^(python[\\d.]* -I?m )?(pip3?|pipx|uv tool) install( -U| --upgrade| --user| (${PYTHON_TOOLS.join("|")}))+$`,
    ),
  ],
  [
    "skip",
    /^(echo|printf|exit|ls|tree|pwd|env|printenv|cat|jq|awk|head|tail|which|uname|nproc|df|du|true|:|go env|git (status|log))( |$)/,
  ],
  [
    "skip",
    /^\S+ (--?version|-v|-V+|version)$|\b(npm( -s)? (ls|list)|pip3? (list|freeze|show)|cache (dir|path)|store path|config get)\b/,
  ],
  ["skip", /^\S*mvnw? (site|surefire-report:\S+|jacoco:report)( -|$)/],
  ["publish", /(^|[ /])(publish|deploy)(\w*$|[ :.])|^\S*gradlew? .*\b(publish|sonar)(?!ToMavenLocal)|release:|sonar:/],
  [
    "publish",
    /^((npx|bunx|uvx|pnpm dlx|python[\d.]* -m) )?(twine upload|goreleaser|semantic-release|gh-pages|codecov|coveralls|goveralls|snyk|netlify|vercel|wrangler|chromatic)\b/,
  ],
  [
    "publish",
    new RegExp(
      `^(git (push|commit|tag)|gh|aws|gcloud|az|kubectl|scp|ssh)( |$)|${TASK}(release|upload|codecov|coveralls)`,
    ),
  ],
  [
    "network",
    /^(curl|wget|docker|docker-compose|podman|git (fetch|pull))( |$)|\b(audit|outdated|govulncheck|linkcheck)\b/,
  ],
  [
    "edit",
    /^(sed( -\w+)* -i|patch|git (apply|clone|checkout)|cargo (update|generate-lockfile|add|remove)|(npm|pnpm|yarn|bun|uv|poetry|pdm) (add|rm|remove|update|upgrade|up)(?!.* (-g|--global)))/,
  ],
  ...ECOSYSTEMS.flatMap(({ installs }): [Kind, RegExp][] => (installs ? [["install", installs]] : [])),
  ["install", /^(bundle install|composer (install|update)|mix deps\.get|dotnet restore)\b/],
  [
    "tool",
    /^(npm|pnpm|bun) (i|install|add)\b|^yarn global\b|\bpip3? install\b|^(pipx|uv tool|uv python) install\b|^go (get|install \S+@)/,
  ],
  [
    "tool",
    /^(npm|pnpm|yarn|poetry|pdm|git) config\b|^(uv venv|virtualenv)\b|-m (venv|virtualenv)\b|\b(playwright|cypress) install\b|^poetry self\b/,
  ],
  [
    "tool",
    new RegExp(
      `${TASK}(install[-_:]\\w+|deps|dependencies|setup|bootstrap|init|develop)\\b|^((ba)?sh |python3? )?\\S*/(install|bootstrap|setup|deps)([-_]\\w+)?(\\.sh)?( |$)`,
    ),
  ],
];

/** When a loop or a pipe holds commands of several kinds, the earliest kind in this list applies to all of it. */
const PRECEDENCE: Kind[] = ["publish", "network", "install", "tool", "check", "edit", "skip"];

function kindOfLine(line: string): Kind {
  const kind = KINDS.find(([, pattern]) => pattern.test(line))?.[0] ?? "check";
  // A test's path or name may hold any word.
  return (kind === "publish" || kind === "network") && /^(go test|cargo test|(python\S* -m )?pytest)\b/.test(line)
    ? "check"
    : kind;
}

/** Whether any part of a command changes the checkout, perhaps only under a condition. */
export function mayEdit(command: string): boolean {
  return invocationsIn(command).some(
    (words) => kindOfLine(words.join(" ").replace(/^xargs( -\S+| \d+)* /, "")) === "edit",
  );
}

/** Classifies one command of a workflow's step. For a script that could do anything, the step's name decides. */
export function kindOf(command: string, stepName: string): Kind {
  const lines = invocationsIn(command).map((words) => words.join(" "));
  const acting = lines.filter((line) => !/^(\[|test|cd|exit)( |$)/.test(line) || lines.length === 1);
  const kind = PRECEDENCE.find((each) => acting.some((line) => kindOfLine(line) === each)) ?? "skip";
  if (kind === "skip") {
    const writesFile = filesWrittenBy(command).some((file) => !/^\/dev\/|GITHUB_/.test(file));
    const needsRoot = lines.some((line) => /^(sudo|apt)/.test(line));
    return !needsRoot && (writesFile || /\bexit [1-9]/.test(command)) ? "check" : "skip";
  }
  if (kind === "publish") return kind;
  // Tests never get setup's network, even in one block with an install.
  if (acting.some((line) => kindOfLine(line) === "check" && runsTests(line))) return "check";
  if (/^(publish|deploy|upload|release)\b/i.test(stepName)) return "publish";
  const installsByName =
    /^install\b.*\b(dep|requirement|tool|package)/i.test(stepName) && !/\b(and|build|test)\b/i.test(stepName);
  return installsByName && (kind === "check" || kind === "network") ? "tool" : kind;
}

/** Rewrites a command to work in the sandbox, where the machine is read-only and agents edit the source. */
export function adapted(command: string): string {
  return command
    .replace(/(\bpip3? install\b.*) --(system|user|break-system-packages)\b/g, "$1")
    .replace(/(\bpip3? install\b.*?)(?<! -e| --editable) (['"]?\.(\[[\w, -]+\])?['"]?)(?= |$)/, "$1 -e $2")
    .replace(/^go install (?=\S+@)/, 'GOBIN="$HOME/.local/bin" $&')
    .replace(/(?<!install.*)(^|\s)nox(?=\s|$)/, "$1nox -r");
}
