// Loaded with --import before each action, so that the product needs no switch for tests.
import { readFileSync } from "node:fs";
import { Socket } from "node:net";

const settings = new URL(import.meta.url).searchParams;
const offset = () => Number(readFileSync(settings.get("clock"), "utf8"));

globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [Real.now() + offset()], target),
  get: (Real, name) => (name === "now" ? () => Real.now() + offset() : Real[name]),
});

// Every HTTP client ends here, so a job stays on loopback whichever it uses.
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [{ host = "127.0.0.1" }] = args.flat();
  if (host !== "127.0.0.1") throw new Error(`Tests stay on loopback, and ${host} is not.`);
  return connect.apply(this, args);
};

const redirects = JSON.parse(settings.get("redirects"));
if (Object.keys(redirects).length > 0) {
  const { fetch } = globalThis;
  globalThis.fetch = (address, init) => {
    const asked = String(address);
    const prefix = Object.keys(redirects).find((candidate) => asked.startsWith(candidate));
    return fetch(prefix ? redirects[prefix] + asked.slice(prefix.length) : address, init);
  };
}
