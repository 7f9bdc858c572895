import { isAbsolute, resolve } from "node:path";
import type { Host } from "./host.js";

// Listed by name, because their neighbours (PIP_CONFIG_FILE, PIP_CLIENT_CERT, NPM_CONFIG_USERCONFIG) lead to secrets.
const NAMES = [
  /^(HTTPS?|ALL|NO)_PROXY$/,
  /^(SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/,
  /^PIP_(CERT|PROXY|(EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(DEFAULT_)?TIMEOUT|RETRIES)$/,
  /^UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|NATIVE_TLS|HTTP_TIMEOUT)$/,
  /^NPM_CONFIG_(REGISTRY|CAFILE|(HTTPS_|NO)?PROXY)$/,
  /^(YARN_(NPM_REGISTRY_SERVER|REGISTRY|HTTPS_CA_FILE_PATH)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS))$/,
  /^GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB)$/,
  /^(CARGO_HTTP_(CAINFO|PROXY)|CARGO_REGISTRIES_\w+_(INDEX|PROTOCOL)|RUSTUP_DIST_SERVER)$/,
];

/** An address holds credentials before an `@` or in its query. */
const CREDENTIALS = /[@?]/;

export interface NetworkSettings {
  variables: Record<string, string>;
  /** The certificates and package folders that the variables name. */
  paths: string[];
}

/** The host's proxy, certificate and registry settings that hold no secret. */
export function networkSettings(host: Host): NetworkSettings {
  const settings: NetworkSettings = { variables: {}, paths: [] };
  for (const [name, value] of Object.entries(host.env)) {
    if (!value || !NAMES.some((pattern) => pattern.test(name.toUpperCase()))) continue;
    if (isAbsolute(value) && host.mayShow(resolve(value))) {
      settings.variables[name] = value;
      settings.paths.push(resolve(value));
    } else if (!isAbsolute(value) && !CREDENTIALS.test(value)) {
      settings.variables[name] = value;
    }
  }
  return settings;
}
