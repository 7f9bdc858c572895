// Tags HEAD as a version on the remote, and moves the major tag there if that version is the newest of its line.
// It imports nothing but Node, since the job that may write to the repository installs nothing.
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { parseArgs } from "node:util";

const USAGE = "Usage: node scripts/release.js VERSION [--remote NAME] [--dry-run]";
const NUMBER = String.raw`(0|[1-9]\d*)`;
const VERSION = new RegExp(String.raw`^v?${NUMBER}\.${NUMBER}\.${NUMBER}(-[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?$`);

function git(...args) {
  const { status, stdout, stderr, error } = spawnSync("git", args, { encoding: "utf8" });
  if (status !== 0) throw new Error(`git ${args[0]} failed.\n${error?.message ?? stderr.trim()}`);
  return stdout.trim();
}

function parseVersion(text) {
  const match = VERSION.exec(text);
  if (match === null) return null;
  return { name: text.replace(/^v/, ""), numbers: match.slice(1, 4).map(Number), isPrerelease: match[4] !== undefined };
}

const isAfter = (a, b) => (a.numbers.map((number, place) => number - b.numbers[place]).find(Boolean) ?? 0) > 0;

/** The remote's own word, since a checkout's tags may be missing or stale. */
function tagsOn(remote) {
  const lines = git("ls-remote", "--tags", "--refs", "--", remote).split("\n").filter(Boolean);
  return new Map(lines.map((line) => line.split("\trefs/tags/").reverse()));
}

function planRelease(asked, tags) {
  const version = parseVersion(asked);
  if (version === null) throw new Error(`${JSON.stringify(asked)} is no version. Write it as 1.2.3 or 1.2.3-rc.1.`);
  const stated = JSON.parse(git("show", "HEAD:package.json")).version;
  if (stated !== version.name)
    throw new Error(`package.json has ${stated}, not ${version.name}. Commit the new version first.`);
  if (git("status", "--porcelain", "--untracked-files=no") !== "")
    throw new Error("The checkout has uncommitted changes, which the release would lack. Commit or drop them.");
  const tag = `v${version.name}`;
  if (tags.has(tag)) throw new Error(`${tag} exists, and a version is never tagged twice. Release a later one.`);

  const later = [...tags.keys()]
    .map(parseVersion)
    .filter((other) => other?.isPrerelease === false && isAfter(other, version));
  const [major] = version.numbers;
  return {
    tag,
    majorTag: `v${major}`,
    movesMajor: !version.isPrerelease && !later.some(({ numbers }) => numbers[0] === major),
    isPrerelease: version.isPrerelease,
    isLatest: !version.isPrerelease && later.length === 0,
  };
}

/** Both tags or neither, and only if nobody has moved one since `tags` was read. */
function push(remote, names, tags) {
  const leases = names.map((name) => `--force-with-lease=refs/tags/${name}:${tags.get(name) ?? ""}`);
  try {
    git("push", "--atomic", ...leases, "--", remote, ...names.map((name) => `HEAD:refs/tags/${name}`));
  } catch (error) {
    const advice =
      "If it names the `workflows` permission, set the secret RELEASE_TOKEN: see CONTRIBUTING.md#releasing.";
    throw new Error(`No tag was pushed. ${error.message}\n${advice}`);
  }
}

function main() {
  const options = {
    remote: { type: "string", default: "origin" },
    "dry-run": { type: "boolean" },
    help: { type: "boolean", short: "h" },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (positionals.length !== 1) throw new Error(USAGE);
  const tags = tagsOn(values.remote);
  const { tag, majorTag, movesMajor, isPrerelease, isLatest } = planRelease(positionals[0].trim(), tags);
  if (!values["dry-run"]) push(values.remote, movesMajor ? [tag, majorTag] : [tag], tags);

  const why = isPrerelease ? "this is a pre-release" : "its line has a later version";
  console.log(`${values["dry-run"] ? "Would tag" : "Tagged"} ${git("rev-parse", "--short", "HEAD")} as ${tag}.`);
  console.log(movesMajor ? `${majorTag} goes with it.` : `${majorTag} is not pushed, since ${why}.`);
  if (process.env.GITHUB_OUTPUT)
    appendFileSync(process.env.GITHUB_OUTPUT, `tag=${tag}\nprerelease=${isPrerelease}\nlatest=${isLatest}\n`);
}

try {
  main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
