// Loaded with --import before each action, so that the product needs no switch for tests.
import { readFileSync } from "node:fs";

const settings = new URL(import.meta.url).searchParams;
const offset = () => Number(readFileSync(settings.get("clock"), "utf8"));

globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [Real.now() + offset()], target),
  get: (Real, name) => (name === "now" ? () => Real.now() + offset() : Real[name]),
});

const redirects = JSON.parse(settings.get("redirects"));
const realFetch = globalThis.fetch;

globalThis.fetch = async (address, init) => {
  const asked = String(address);
  const prefix = Object.keys(redirects).find((candidate) => asked.startsWith(candidate));
  const url = new URL(prefix ? redirects[prefix] + asked.slice(prefix.length) : asked);
  if (url.hostname !== "127.0.0.1") throw new Error(`Tests stay on loopback, and ${url.origin} is not.`);
  return realFetch(url, init);
};
