import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { networkSettings } from "./environment.js";
import { entriesOf, isWithin, realPath, textOf, type LocalSystem } from "./local-system.js";
import type { Mount } from "./sandbox.js";
import { toolchainPaths } from "./toolchains.js";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/opt/google/chrome"];

/** Test runners and runtimes size their worker pools by these. */
const PROCESSORS = ["/sys/devices/system/cpu", "/sys/devices/system/node"];

const NEEDED_IN_ETC = [
  /^(alternatives|ld\.so\..*|ld-musl-.*|(os|lsb)-release|debian_version|shells)$/,
  /^(localtime|timezone|locale\.alias|terminfo|mime\.types|magic|fonts|papersize|xml|sgml|ImageMagick-\d+)$/,
  /^(hosts|host\.conf|resolv\.conf|nsswitch\.conf|gai\.conf|services|protocols)$/,
  /^(ca-certificates|crypto-policies|java(-.*)?|python3.*|perl|php|groovy|clang)$/,
];

/** Debian's Maven does not start without these. */
const MAVEN = ["/etc/maven/m2.conf", "/etc/maven/logging", "/etc/maven/toolchains.xml"];
const MAVEN_SETTINGS = "/etc/maven/settings.xml";

/** Named one by one, because private keys are kept beside them. */
const CERTIFICATES = [
  "/etc/ssl/certs",
  "/etc/ssl/cert.pem",
  "/etc/ssl/openssl.cnf",
  "/etc/pki/ca-trust",
  "/etc/pki/tls/certs",
  "/etc/pki/tls/cert.pem",
  "/etc/pki/tls/openssl.cnf",
];

/** Where package managers keep logins inside an installation. */
const CREDENTIAL_FILES = [
  ".npmrc",
  "etc/npmrc",
  "local/etc/npmrc",
  ".condarc",
  "pip.conf",
  ".netrc",
  ".env",
  "credentials",
  "credentials.toml",
  "etc/gitconfig",
  "local/etc/gitconfig",
  ".git/config",
];

/** One step in building the sandbox's file system. A layer with no source masks whatever is at its target. */
type Layer = Mount | { source?: undefined; target: string; isFolder: boolean };

/** An allowlist of the machine's files: any file not named here does not exist for a command. */
export class FileSystem {
  private readonly offline: Layer[];
  private readonly online: Layer[];

  constructor(private readonly system: LocalSystem) {
    const etc = entriesOf("/etc")
      .filter(({ name }) => NEEDED_IN_ETC.some((pattern) => pattern.test(name)))
      .map(({ name }) => join("/etc", name));
    const maven = mayHoldMavenLogin(textOf(MAVEN_SETTINGS)) ? MAVEN : [...MAVEN, MAVEN_SETTINGS];
    const mounts = [
      ...[...SYSTEM, ...PROCESSORS, ...etc, ...maven, ...CERTIFICATES].flatMap((path) => mountOf(path)),
      ...toolchainPaths(system).flatMap(inPlace),
      // asdf and mise look for their default versions in each folder above the workspace.
      ...mountOf(join(system.home, ".tool-versions"), "/.tool-versions"),
    ];
    this.offline = this.withoutCredentials(mounts);
    this.online = this.withoutCredentials([...mounts, ...networkSettings(system).paths.flatMap(inPlace)]);
  }

  /** The bwrap options that mount the machine's allowed files and then the command's own `mounts`. */
  options(mounts: Mount[], network: boolean): string[] {
    const own = mounts.map((mount) => ({ ...mount, source: realPath(mount.source) ?? mount.source }));
    const logins = own.flatMap((mount) => (mount.isInstallation ? masksFor(mount, credentialsIn([mount])) : []));
    const layers = [...(network ? this.online : this.offline), ...own, ...logins];
    // Found anew each time: a hidden folder may be made after the sandbox is opened.
    const secrets = this.system.secretPaths();
    const masks = layers.flatMap((layer) => (layer.source === undefined ? [] : masksFor(layer, secrets)));
    const maskedFolders = masks.filter((mask) => "isFolder" in mask && mask.isFolder);
    return [
      ...outermostFirst([...layers, ...masks]).flatMap(optionsFor),
      ...maskedFolders.flatMap(({ target }) => ["--remount-ro", target]),
    ];
  }

  private withoutCredentials(mounts: Mount[]): Layer[] {
    const secrets = this.system.secretPaths();
    const includes = (outer: Mount, inner: Mount) =>
      isWithin(inner.target, outer.target) &&
      !secrets.some((secret) => isWithin(secret, outer.source) && isWithin(inner.source, secret));

    const needed: Mount[] = [];
    for (const mount of outermostFirst(mounts)) {
      if (!needed.some((outer) => includes(outer, mount))) needed.push(mount);
    }
    const credentials = credentialsIn(mounts);
    return [...needed, ...needed.flatMap((mount) => masksFor(mount, credentials))];
  }
}

function credentialsIn(mounts: Mount[]): string[] {
  const files = [...new Set(mounts.map(({ source }) => source))]
    .flatMap((source) => CREDENTIAL_FILES.map((name) => join(source, name)))
    .filter((path) => existsSync(path) && statSync(path).isFile());
  return [...new Set(files.flatMap((path) => realPath(path) ?? []))];
}

/** Maven's settings are mounted for their mirrors, unless a server, proxy, property or URL in them may hold a login. */
export function mayHoldMavenLogin(settings: string): boolean {
  return /<(server|proxy|properties)[\s>]|<url>[^<]*[@?]/.test(settings.replaceAll(/<!--.*?-->/gs, ""));
}

function mountOf(path: string, target = path): Mount[] {
  const source = realPath(path);
  return source === null ? [] : [{ source, target }];
}

/** Mounts a path both as written and with its links resolved, since programs may use either form. */
function inPlace(path: string): Mount[] {
  return mountOf(path).flatMap((mount) => [mount, { ...mount, target: mount.source }]);
}

function masksFor({ source, target }: Mount, secrets: string[]): Layer[] {
  return secrets
    .filter((secret) => isWithin(secret, source))
    .map((secret) => ({ target: join(target, relative(source, secret)), isFolder: statSync(secret).isDirectory() }));
}

function outermostFirst<T extends Layer>(layers: T[]): T[] {
  return layers.toSorted((a, b) => a.target.length - b.target.length);
}

function optionsFor(layer: Layer): string[] {
  if (layer.source !== undefined) return [layer.writable ? "--bind" : "--ro-bind", layer.source, layer.target];
  return layer.isFolder ? ["--tmpfs", layer.target] : ["--dev-bind", "/dev/null", layer.target];
}
