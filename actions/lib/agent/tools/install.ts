import { z } from "zod";
import type { Script } from "../permissions/script.js";
import { describeResult, refuseUnrunnable } from "./command-text.js";
import { ToolError, type Tool, type ToolContext } from "./tool.js";
import { locate } from "./workspace-path.js";

const MANAGERS = "npm|pnpm|yarn|bun|pip[\\d.]*|pipenv|uv|poetry|pdm|go|cargo|bundle|composer";
const VERBS = "add|install|i|ci|get|sync|lock|update|fetch|require|tidy|download";
const INSTALLS = new RegExp(`^(\\S*/)?(python[\\d.]* -m )?(${MANAGERS})( (?!run |test |exec )\\S+)*? (${VERBS})( |$)`);

/** What a build prints when it lacks a dependency and cannot download it. */
const CANNOT_DOWNLOAD = new RegExp(
  [
    "ENOTCACHED|ERR_PNPM_(NO_OFFLINE|META_FETCH)",
    "No matching distribution found|network was disabled|Network connectivity is disabled",
    "no required module provides package|missing go\\.sum entry",
    "(in|for|using) offline mode|--offline was specified",
    "Could not (resolve (dependencies|all (files|dependencies|artifacts))|transfer artifact)",
  ].join("|"),
);

const schema = z.object({
  packages: z.array(z.string()).optional(),
  dev: z.boolean().optional(),
  path: z.string().optional(),
});

export function installTool({ workbench, signal }: ToolContext): Tool<z.infer<typeof schema>> | null {
  const { install } = workbench;
  if (!install) return null;
  return {
    name: "install",
    description: "Add packages to the manifest in path, or install after you edit one.",
    schema,
    async run({ packages = [], dev = false, path = "." }) {
      refuseUnrunnable(packages.join(" "));
      const { relative } = await locate(workbench, path);
      const result = await install(signal, packages.length > 0 ? { packages, dev, path: relative } : undefined);
      if ("refusal" in result) throw new ToolError("INVALID_INPUT", result.refusal);
      return describeResult(result);
    },
  };
}

/** A line that points to `install`, for a failed command that tried to do its work. Empty for any other. */
export function installHint({ workbench }: ToolContext, { commands }: Script, output = ""): string {
  const installs = commands.some(({ words }) => INSTALLS.test(words.map(({ value }) => value).join(" ")));
  if (!workbench.install || !(installs || CANNOT_DOWNLOAD.test(output))) return "";
  return (
    "\n[To download dependencies, call the install tool, which has the network. Give it packages (dev: true for " +
    "development only; path for a folder of a monorepo), or edit the manifest first and give it nothing.]"
  );
}
