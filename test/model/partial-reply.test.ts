import fc from "fast-check";
import { expect, test } from "vitest";
import { PartialReply } from "../../actions/lib/model/partial-reply.js";
import { chatCompletions } from "../../actions/lib/model/protocols/chat-completions.js";

const fragments = fc.array(fc.string({ unit: fc.constantFrom("a", '"', "{", "\n", "修") }), { maxLength: 4 });
const reply = fc.record({ reasoning: fragments, content: fragments, calls: fc.array(fragments, { maxLength: 3 }) });
const numbering = fc.constantFrom(
  (place) => place,
  () => 0,
  () => undefined,
);

test("a reply is the same however a server cuts it up and numbers its calls", () => {
  const property = fc.property(reply, numbering, ({ reasoning, content, calls }, indexOf) => {
    const partial = new PartialReply();
    const read = chatCompletions.reader();
    const send = (delta) => partial.add(read({ choices: [{ delta }] }));
    for (const text of reasoning) send({ reasoning_content: text });
    for (const text of content) send({ content: text });
    for (const [place, parts] of calls.entries()) {
      const index = indexOf(place);
      send({ tool_calls: [{ index, id: `id${place}`, function: { name: "run" } }] });
      for (const part of parts) send({ tool_calls: [{ index, function: { arguments: part } }] });
    }

    expect([partial.reasoning, partial.content]).toEqual([reasoning.join(""), content.join("")]);
    expect(partial.toolCalls([])).toEqual(
      calls.map((parts, place) => ({ id: `id${place}`, name: "run", arguments: parts.join("") })),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
