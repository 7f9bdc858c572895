import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Kept between runs. Remove it to measure the peers' latest versions. */
const PEERS = process.env.BENCH_PEERS || join(tmpdir(), "harness-bench-peers");

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

function installOnce(name, install) {
  const dir = join(PEERS, name);
  if (existsSync(`${dir}.installed`)) return dir;
  console.log(`Installing ${name} into ${dir}`);
  mkdirSync(dir, { recursive: true });
  install(dir);
  writeFileSync(`${dir}.installed`, "");
  return dir;
}

export function fromNpm(name, packageName) {
  const dir = installOnce(name, (to) => run("npm", "install", "--prefix", to, "--no-audit", "--no-fund", packageName));
  const { version } = JSON.parse(readFileSync(join(dir, "node_modules", packageName, "package.json"), "utf8"));
  return { dir, version, program: join(dir, "node_modules/.bin", name) };
}

export function fromPyPI(packageName, program) {
  const dir = installOnce(packageName, (to) => {
    run("python3", "-m", "venv", to);
    run(join(to, "bin/pip"), "install", "--disable-pip-version-check", packageName);
  });
  const ask = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))";
  const version = run(join(dir, "bin/python"), "-c", ask, packageName).trim();
  return { dir, version, program: join(dir, "bin", program) };
}

/** The bytes of a folder's files. One with several names counts once. */
export function sizeOf(dir) {
  const sizes = new Map();
  for (const entry of readdirSync(dir, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const { ino, size } = lstatSync(join(entry.parentPath, entry.name));
    sizes.set(ino, size);
  }
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}
