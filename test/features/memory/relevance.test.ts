import { expect, it } from "vitest";
import { closeness, placeOf, relevant, termsOf } from "../../../actions/lib/features/memory/relevance.js";

const about = (text, ...files) => ({ text, files });
const rank = (items, subject) => relevant(items, (item) => item, subject).map(({ text }) => text);
const near = (one, other) => closeness(placeOf(one), placeOf(other));

it.each([
  ["caches", "Caching"],
  ["retries", "retry"],
  ["retryDelay", "retry_delay"],
  ["HTTPServer", "the server"],
  ["缓存失效", "清除缓存"],
  ["ＵＴＣ", "utc"],
])("finds a term common to %s and %s", (one, other) => {
  expect([...termsOf(one)].filter((term) => termsOf(other).has(term))).not.toEqual([]);
});

it("finds no term in words that say nothing", () => {
  expect([...termsOf("We should use this for all of them.")]).toEqual([]);
});

it.each(["./src/cart.ts", "src\\cart.ts", "/src/cart.ts:12", "src/cart.ts:12-20"])("reads %s as one file", (path) => {
  expect(near(path, "src/cart.ts")).toBe(1);
});

it("puts a file nearer to its folder than to one further up, and apart from its siblings", () => {
  expect(near("src/cart/", "src/cart/sum.ts")).toBeGreaterThan(near("src", "src/cart/sum.ts"));
  expect(near("src/**/*.ts", "src/cart/sum.ts")).toBeGreaterThan(0);
  for (const apart of ["src/cart/tax.ts", "src/car", "src/**/*.go", "."])
    expect(near(apart, "src/cart/sum.ts")).toBe(0);
});

it("puts a shared file before any shared words, and leaves out what shares nothing", () => {
  const items = [about("Round the cart total in cents"), about("Log as JSON", "log.ts"), about("Be exact", "sum.ts")];
  expect(rank(items, about("Round the cart total", "sum.ts"))).toEqual(["Be exact", "Round the cart total in cents"]);
});

it("counts a file that few items name for more than one that most do", () => {
  const items = [...["a", "b", "c"].map((text) => about(text, "package.json")), about("rare", "sum.ts")];
  expect(rank(items, about("", "package.json", "sum.ts"))).toEqual(["rare", "a", "b", "c"]);
});

it("takes words that most items have as no sign, unless they were searched for", () => {
  const items = Array.from({ length: 30 }, (_, index) => about(`Validate request input in handler h${index}`));
  expect(rank(items, about("Validate request input in the handler for coupons"))).toEqual([]);
  expect(rank(items, about("handler"))).toHaveLength(30);
});
