// A diff as its files' patches, with the bulk among them told in a few lines each.
import { someOf } from "../../base/text.js";
import { pathMatcher } from "../../git/path-patterns.js";
import type { AgentContext } from "../context.js";
import { bulkKindOf, GENERATED_MARK, saysGenerated, VENDOR_FOLDER, type BulkKind } from "./bulk.js";
import { textOf } from "./survey.js";

interface Patch {
  path: string;
  text: string;
  /** The base has no file at this path. */
  isNew: boolean;
  renamedFrom?: string;
  /** The lines of its hunks, each with its sign. */
  lines: string[];
}

export function patchesOf(diff: string): Patch[] {
  return diff.split(/(?<=\n)(?=diff --git )/).map((text) => {
    const all = text.split("\n");
    const hunksAt = all.findIndex((line) => line.startsWith("@@"));
    const header = hunksAt < 0 ? all : all.slice(0, hunksAt);
    const names = all[0]!.replace(/^diff --git /, "");
    const field = (name: string) => header.find((line) => line.startsWith(name))?.slice(name.length);
    const renamed = field("rename to ");
    const isNew = renamed !== undefined || field("new file mode ") !== undefined;
    return {
      path: renamed ?? /^a\/(.+) b\/\1$/s.exec(names)?.[1] ?? names,
      text,
      isNew,
      renamedFrom: field("rename from "),
      lines: all.slice(header.length),
    };
  });
}

const signed = ({ lines }: Patch, sign: "+" | "-") =>
  lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));

/** The paths that `.gitattributes` marks as generated or vendored. */
function markedIn(attributes: string): (path: string) => boolean {
  const rules = attributes.matchAll(/^([^#!\s]\S*)[ \t].*?(-?)linguist-(?:generated|vendored)(=false)?/gm);
  return pathMatcher(
    [...rules].map(([, pattern = "", unset, isFalse]) => (unset || isFalse ? `!${pattern}` : pattern)),
  );
}

/**
 * Which patches are bulk. A change must not be able to hide its code by what it calls it, so the base decides: a new
 * file, vendor folder, mark or attribute does not count. New lock files and minified files do, as nobody could read them.
 */
async function bulkAmong(context: AgentContext, patches: Patch[]): Promise<Map<Patch, BulkKind>> {
  const added = new Set(patches.filter(({ isNew }) => isNew).map(({ path }) => path));
  const onBase = new Map<string, boolean>();
  const baseHas = (folder: string) => {
    if (!onBase.has(folder))
      onBase.set(
        folder,
        context.repository.files.some((path) => path.startsWith(folder) && !added.has(path)),
      );
    return onBase.get(folder)!;
  };
  const editsAttributes = patches.some(({ path }) => path === ".gitattributes");
  const isMarked = markedIn((!editsAttributes && (await textOf(context, ".gitattributes"))) || "");

  async function kindOf(patch: Patch): Promise<BulkKind | undefined> {
    const { path, isNew, text } = patch;
    const named = bulkKindOf(path);
    if (patch.renamedFrom !== undefined && !bulkKindOf(patch.renamedFrom)) return undefined;
    if (isNew && named === "vendored") return baseHas(VENDOR_FOLDER.exec(path)![0]) ? named : undefined;
    if (isNew) return named === "lock file" || named === "minified" ? named : undefined;
    if (named ?? isMarked(path)) return named ?? "generated";
    if (text.length <= SMALL_PATCH || signed(patch, "+").some((line) => GENERATED_MARK.test(line))) return undefined;
    return saysGenerated((await textOf(context, path)) ?? "") ? "generated" : undefined;
  }

  const kinds = new Map<Patch, BulkKind>();
  for (const patch of patches) {
    const kind = await kindOf(patch);
    if (kind) kinds.set(patch, kind);
  }
  return kinds;
}

/** A small edit to such a file is the likeliest to be made by hand, and costs little, so it is shown. */
const SMALL_PATCH = 3_000;
const SMALL_PATCHES_IN_ALL = 6_000;

/** A line that opens a package's entry, one that gives its version, and those that give both. */
const PACKAGE =
  /^\s*(?:name = "(.+)"|"name": "(.+)",|"(?:.*node_modules\/)?([^"]+)": \{|["'/]*(@?[\w./-]+)(?:@.*|'?):)$/;
const VERSION = /^\s*"?version"?(?::| =)? "?=*(\d[^\s",(]*)/;
const PACKAGE_AND_VERSION =
  /\/-\/([\w.-]+?)-(\d+\.\d+\.[\w.+-]+)\.tgz|^(\S+) (v\d[^\s/]*)|^ {2}['"/]?(@?[\w./-]+)@(\d[\w.+-]*)|^ {4}([\w-]+) \((\d\S*)\)$/;

/** The packages, each with its version, on the lines that have this sign. */
function packagesOn({ lines }: Patch, sign: "+" | "-"): Set<string> {
  const found = new Set<string>();
  let name: string | undefined;
  for (const line of lines) {
    if (line.startsWith("@@")) name = undefined;
    if ((line[0] !== sign && line[0] !== " ") || line.length > 500) continue;
    const text = line.slice(1);
    name = PACKAGE.exec(text)?.slice(1).find(Boolean) ?? name;
    if (line[0] !== sign) continue;
    const version = VERSION.exec(text)?.[1];
    const [own, ownVersion] = PACKAGE_AND_VERSION.exec(text)?.slice(1).filter(Boolean) ?? [];
    if (version && name) found.add(`${name} ${version}`);
    // A tarball's name has no scope. One that is not its entry's name is another package in disguise, and is listed.
    if (own) found.add(`${name?.endsWith(`/${own}`) ? name : own} ${ownVersion}`);
  }
  return found;
}

const MOST_PACKAGES = 40;

function packageLines(patch: Patch): string[] {
  const [before, after] = [packagesOn(patch, "-"), packagesOn(patch, "+")];
  const added = [...after].filter((one) => !before.has(one));
  const removed = [...before].filter((one) => !after.has(one));
  const more = added.length > MOST_PACKAGES ? ` and ${added.length - MOST_PACKAGES} more` : "";
  return [
    ...(added.length > 0 ? [`  adds ${added.slice(0, MOST_PACKAGES).join(", ")}${more}`] : []),
    ...(removed.length > 0 ? [`  removes ${someOf(removed)}`] : []),
  ];
}

/** Where a package comes from, and what runs code, reads the environment or reaches the network. */
const SOURCES =
  /(?:(?:resolved|source|tarball|url)\W{1,4})?\b[a-z+]{3,12}:\/\/[^/\s"'`]+|hasInstallScript|requiresBuild/g;
const POWERS =
  /child_process|\b(?:eval|exec\w*|spawn\w*|system|popen|fetch|atob|Function|Command(?:::new)?)\(|subprocess|process\.env|\benviron\b|[gG]etenv|(?:pre|post)install/g;
const MOST_ALERTS = 6;
const ALERT_MARGIN = 60;

/** The added text around each such thing that the rest of the patch does not have. */
function alertLines(patch: Patch, kind: BulkKind): string[] {
  const pattern = kind === "lock file" ? SOURCES : new RegExp(`${POWERS.source}|${SOURCES.source}`, "g");
  const known = new Set(
    patch.lines
      .filter((line) => !line.startsWith("+"))
      .join("\n")
      .match(pattern),
  );
  const alerts = new Map<string, string>();
  for (const line of signed(patch, "+")) {
    for (const { 0: found, index } of line.matchAll(pattern)) {
      const around = () => line.slice(Math.max(0, index - ALERT_MARGIN), index + found.length + ALERT_MARGIN).trim();
      if (!known.has(found) && !alerts.has(found)) alerts.set(found, `  look at: ${around()}`);
    }
  }
  const rest = [...alerts.keys()].slice(MOST_ALERTS);
  return [...[...alerts.values()].slice(0, MOST_ALERTS), ...(rest.length > 0 ? [`  and at: ${someOf(rest)}`] : [])];
}

export interface FoldedPatch {
  /** The file, and how much of it changed. */
  heading: string;
  details: string[];
}

/** Splits a diff into the patches that are worth reading and an account of the others. */
export async function foldBulk(
  context: AgentContext,
  diff: string,
): Promise<{ patches: Patch[]; folded: FoldedPatch[] }> {
  const all = patchesOf(diff);
  const kinds = await bulkAmong(context, all);
  let room = SMALL_PATCHES_IN_ALL;
  for (const patch of [...kinds.keys()].sort((a, b) => a.text.length - b.text.length)) {
    room -= patch.text.length;
    if (patch.text.length <= SMALL_PATCH && room >= 0) kinds.delete(patch);
  }
  const folded = [...kinds].map(([patch, kind]) => ({
    heading: `${patch.path} (${patch.isNew ? "new, " : ""}${kind}): +${signed(patch, "+").length} -${signed(patch, "-").length} lines`,
    details: [...(kind === "lock file" ? packageLines(patch) : []), ...alertLines(patch, kind)],
  }));
  return { patches: all.filter((patch) => !kinds.has(patch)), folded };
}
