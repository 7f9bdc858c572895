import { expect, it } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";

const TOKEN = "tok_abcdef123456";

it.each(["", "a:", "user:", "person:"])("finds a secret in the base64 of %j and it", (user) => {
  const secrets = new Secrets();
  secrets.add(TOKEN);
  const encoded = Buffer.from(user + TOKEN).toString("base64");

  expect(secrets.foundIn(encoded)).toBe(true);
  expect(secrets.redact(`_auth=${encoded}`)).toMatch(/^_auth=.{0,10}\*\*\*.{0,4}$/);
});
