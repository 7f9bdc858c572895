import { expect, test } from "vitest";
import { imageOf } from "../../actions/lib/agent/image-file.js";
import { imageAddresses } from "../../actions/lib/agent/markdown/spans.js";
import { png, widthsIn } from "../support/images.js";
import { call, execute, lastWords, report, scriptedAgent, together } from "./scripted-agent.js";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
const read = (width) => call("read_file", { path: `${width}.png` });
const WIDTHS = Array.from({ length: 12 }, (_, index) => index + 1);
const files = Object.fromEntries(WIDTHS.map((width) => [`${width}.png`, png(width)]));
const seeing = (script, settings) =>
  scriptedAgent("executor", script, { files, settings: { images: true, ...settings } });

test.each([
  ['![x](a) <img alt="src=no" src="b?c&amp;d"> ![y][e]\n\n[e]: f', ["a", "b?c&d", "f"]],
  ["See\nhttps://h/user-attachments/assets/1", ["https://h/user-attachments/assets/1"]],
  ["<!-- ![](a) <img src=b> --> `![](c)`\n\n```\n<img src=d>\n```", []],
  ["<div><!--\n\n![](a)\n\n<p><img src=b> --> <img src=c>", ["c"]],
  ['<img src="a" width="0"> [link](b)', []],
])("a reader of %j sees %j", (markdown, addresses) => {
  expect(imageAddresses(markdown)).toEqual(addresses);
});

test.each([
  ["image/png", png(8000)],
  ["image/jpeg", hex("ffd8 ffe0 0004 0000 ffc0 0008 08 0010 0010 01 ffd9")],
  ["image/gif", hex("474946383961 0100 0100 000000 003b")],
  ["image/webp", hex("52494646 12000000 57454250 5650384c 05000000 2f 00000000 00")],
  ["8000 pixels", png(8001)],
  ["8000 pixels", hex("ffd8 ffc2 0008 08 2000 0010 01 ffd9")],
  ["3.75 MB", Buffer.concat([png(), Buffer.alloc(3_750_000)])],
  ["damaged", png().subarray(0, 40)],
  ["damaged", hex("ffd8ff")],
  ["no PNG", Buffer.from("<svg/>")],
])("bytes are judged as %s", (verdict, bytes) => {
  const image = imageOf(bytes);
  expect(image.mediaType ?? image).toContain(verdict);
});

test("read_file shows images, and older ones give way", async () => {
  const { context, requests, events } = await seeing([...WIDTHS.map(read), report()]);
  await execute(context);
  expect(widthsIn(requests[2])).toEqual([1, 2]);
  expect(widthsIn(requests.at(-1))).toEqual([11, 12]);
  expect(JSON.stringify(events)).not.toContain(png().toString("base64"));
});

test("read_file says when the model cannot see", async () => {
  const { context, requests } = await seeing([read(1), report()], { images: false });
  await execute(context);
  expect(lastWords(requests[1])).toContain("cannot see images");
});

test("compaction drops the images of results that do not fit", async () => {
  const script = [together(...WIDTHS.map(read)), report()];
  const { context, requests } = await seeing(script, { context_tokens: 12_000, max_tokens: 1_000 });
  await execute(context);
  expect(widthsIn(requests[1])).toEqual([]);
  expect(lastWords(requests[1])).toContain("dropped to save room");
});

test.each([
  [200_000, 10],
  [12_000, 1],
])("a context of %i tokens takes %i images, a request's first", async (context_tokens, count) => {
  const { context, requests } = await seeing([report()], { context_tokens, max_tokens: 1_000 });
  const notices = [];
  context.imageSource = { load: async (address) => imageOf(png(Number(address))), tell: (text) => notices.push(text) };
  const issue = { title: "Many", body: WIDTHS.map((width) => `![](${width})`).join("\n") };
  const ask = { id: "R1", kind: "instruction", thread: null, messages: [{ by: "ada", text: "![](99)" }] };
  await execute(context, { permanent: { issue }, current: { requests: [ask] } });
  expect(widthsIn(requests[0])).toEqual([99, ...WIDTHS].slice(0, count));
  expect(notices).toEqual([expect.stringMatching(`^Not read by the executor: image ${count} in the issue.*no room`)]);
});
