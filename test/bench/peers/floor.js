/** The least that a turn takes in Node: a request with nothing but node:http, and then a shell with no sandbox. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";

const [url] = process.argv.slice(2);
const messages = [];
const spent = { requestMs: 0, shellMs: 0 };

// A resident shell forks faster than Node does.
const resident = spawn("bash", [
  "--norc",
  "-c",
  `while read -rd '' line; do bash --norc -c "$line"; printf '\\0'; done`,
]);
const printed = resident.stdout.setEncoding("utf8")[Symbol.asyncIterator]();

async function outputOf(command) {
  resident.stdin.write(`${command}\0`);
  let output = "";
  while (!output.endsWith("\0")) output += (await printed.next()).value;
  return output.slice(0, -1);
}

async function nextCommand() {
  const sent = request(`${url}/chat/completions`, { method: "POST" }).end(JSON.stringify({ stream: true, messages }));
  const [response] = await once(sent, "response");
  const events = (await response.setEncoding("utf8").toArray()).join("").match(/{.*}/g);
  const calls = events.flatMap((event) => JSON.parse(event).choices[0]?.delta.tool_calls ?? []);
  return calls.length > 0 && JSON.parse(calls.map((call) => call.function.arguments).join("")).command;
}

for (let command = await nextCommand(); command;) {
  const started = performance.now();
  const stdout = await outputOf(command);
  const ran = performance.now();
  messages.push({ role: "assistant", content: command }, { role: "tool", content: stdout });
  command = await nextCommand();
  spent.shellMs += ran - started;
  spent.requestMs += performance.now() - ran;
}
resident.stdin.end();
console.log(JSON.stringify(spent));
