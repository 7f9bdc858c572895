import { silentSeconds } from "./transfer-limits.js";

export interface Remote {
  url: string;
  /** Null leaves authentication to the user's own git settings. */
  token: string | null;
}

/** Where a repository's history, submodules and Git LFS objects can be fetched from. */
export interface Origin {
  remote: Remote | null;
  /** The git directories of the user's own checkout, which cost no network. */
  clones: string[];
}

export function basicCredentials(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString("base64");
}

/** The token travels in the environment of the one git process: never in a file or an argument. */
export function transportEnv({ url, token }: Remote): NodeJS.ProcessEnv {
  const stallLimits = { GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: `${silentSeconds()}` };
  if (token === null) return stallLimits;
  // The user may have set git config through these variables too, so ours are numbered after theirs.
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  return {
    ...stallLimits,
    GIT_CONFIG_COUNT: `${first + 2}`,
    [`GIT_CONFIG_KEY_${first}`]: `http.${url}.extraHeader`,
    [`GIT_CONFIG_VALUE_${first}`]: "",
    [`GIT_CONFIG_KEY_${first + 1}`]: `http.${url}.extraHeader`,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${basicCredentials(token)}`,
  };
}
