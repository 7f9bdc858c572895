import { generateKeyPairSync, verify } from "node:crypto";
import { JOB_USER } from "./world.js";

const LONGEST_JWT_S = 600;

export function issueToken(world, login, permissions) {
  const token = `ghs_standInToken${world.nextId()}`;
  world.grants.set(token, { login, permissions });
  return token;
}

export function installApp(world, { installed = true, permissions = {} } = {}) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const id = String(world.nextId());
  const login = `app-${id}[bot]`;
  world.apps.push({ id, login, publicKey, permissions, installationId: installed ? world.nextId() : null });
  return { id, login, privateKey: privateKey.export({ type: "pkcs1", format: "pem" }) };
}

function signerOf(world, jwt) {
  const [header, claims, signature] = jwt.split(".");
  if (!signature) return undefined;
  const decode = (part) => JSON.parse(Buffer.from(part, "base64url").toString());
  const { iss, iat, exp } = decode(claims);
  const now = Date.now() / 1000;
  if (decode(header).alg !== "RS256" || !(iat <= now && now < exp && exp <= now + LONGEST_JWT_S)) return undefined;
  const signed = Buffer.from(`${header}.${claims}`);
  return world.apps.find(
    ({ id, publicKey }) =>
      id === String(iss) && verify("sha256", signed, publicKey, Buffer.from(signature, "base64url")),
  );
}

/** Who sent a request: `{ login, token, permissions, app }`, with a null login for bad credentials. */
export function identify(world, authorization = "") {
  const [scheme, value = ""] = authorization.split(" ");
  const app = /^bearer$/i.test(scheme) && signerOf(world, value);
  if (app) return { login: app.login, app };

  const offered = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":") : [value];
  const token = offered.find((candidate) => world.grants.has(candidate));
  if (token) return { token, ...world.grants.get(token) };
  const user = [...world.users.values()].find((candidate) => offered.includes(candidate.token));
  return { login: user?.account.login ?? null, token: user?.token };
}

/** `needed` is written as in a workflow, such as "issues: read". The repository is taken to be private. */
export function isPermitted(world, { login, permissions }, needed) {
  if (login === JOB_USER && world.settings.deniedPermissions.includes(needed)) return false;
  const [scope, level] = needed.split(": ");
  return !permissions || scope === "metadata" || [level, "write"].includes(permissions[scope]);
}
