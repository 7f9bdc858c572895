import { sign } from "node:crypto";
import { Failure } from "../../base/failure.js";
import { explained, openApi, statusOf, type Connection } from "./api.js";

const RENEWAL_MS = 30 * 60_000;

interface App {
  id: string;
  /** PEM */
  privateKey: string;
}

/** GitHub accepts a JWT that lives at most ten minutes, and advises backdating it to allow for clock drift. */
function appJwt({ id, privateKey }: App): string {
  const now = Math.floor(Date.now() / 1000);
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const claims = `${encode({ alg: "RS256", typ: "JWT" })}.${encode({ iss: id, iat: now - 60, exp: now + 540 })}`;
  try {
    return `${claims}.${sign("RSA-SHA256", Buffer.from(claims), privateKey).toString("base64url")}`;
  } catch (cause) {
    throw new Failure("setting", "HARNESS_APP_KEY is not a private key. Set it to the whole .pem file.", { cause });
  }
}

/**
 * A token that lasts an hour, for this repository only. It can push and open pull requests. If the app may read the
 * organisation's members, the token can too, which it needs to ask a team for a review.
 */
export function mintAppToken(connection: Omit<Connection, "token">, app: App): Promise<string> {
  const { octokit, repository } = openApi({ ...connection, token: appJwt(app) });
  const mint = async () => {
    const installation = await octokit.rest.apps.getRepoInstallation(repository).catch((cause: unknown) => {
      if (statusOf(cause) !== 401) throw cause;
      const advice = "Check that HARNESS_APP_KEY is a key of the app HARNESS_APP_ID, and has not been deleted.";
      throw new Failure("setting", `GitHub does not accept the key of app ${app.id}. ${advice}`, { cause });
    });
    const { data } = await octokit.rest.apps.createInstallationAccessToken({
      installation_id: installation.data.id,
      repositories: [repository.repo],
      permissions: {
        contents: "write",
        pull_requests: "write",
        ...(installation.data.permissions.members && { members: "read" }),
      },
    });
    return data.token;
  };
  const hint = "Check HARNESS_APP_ID, and that the app is installed on the repository";
  return explained(
    { to: `get a token for app ${app.id}`, permission: "contents and pull requests: write", hint },
    mint(),
  );
}

/** Mints a token on first use, and again when half of its life is over: a job may publish twice, hours apart. */
export function appTokens(connection: Omit<Connection, "token">, app: App, now = Date.now): () => Promise<string> {
  let last: { token: string; at: number } | undefined;
  return async () => {
    const at = now();
    if (last === undefined || at - last.at > RENEWAL_MS) last = { token: await mintAppToken(connection, app), at };
    return last.token;
  };
}
