import { readFileSync } from "node:fs";
import { startModel } from "../../../demo/model-server.js";
import { runProcess } from "../../support/process.js";
import { createRepository, GIT_ENV, tempDir } from "../../support/repository.js";
import { call, GREETER } from "../../support/script.js";
import { watchMemory } from "./memory.js";

export const TURNS = 40;
const LIMIT_MS = 180_000;

/** Only a shell that ran the command has its answer. The first one also does the task. */
const commandOf = (turn) => `echo $((70000 + ${turn}))${turn === 0 ? "; echo echo hello >greet.sh" : ""}`;
const answerTo = (turn) => String(70000 + turn);

/** For a client that does not ask for a stream. */
function whole({ calls = [], content = "" }, turn) {
  const tool_calls = calls.map(({ name, args }) => ({
    id: `call_${turn}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const choice = { index: 0, message: { role: "assistant", content, tool_calls }, finish_reason: "tool_calls" };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  return {
    status: 200,
    body: { id: "scripted", object: "chat.completion", model: "scripted", choices: [choice], usage },
  };
}

/** How long a process's main thread has been on a processor. */
const busyMsOf = (pid) => parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1e6;

/** The instant model. `turns` gains each request of the conversation that runs the commands, and when it came. */
async function startScript({ tool, moreArguments, finish, otherRoles = {} }) {
  const heard = { pid: undefined, firstAt: undefined, turns: [] };
  const server = await startModel((request) => {
    const at = performance.now();
    heard.firstAt ??= at;
    if (request.role in otherRoles) return otherRoles[request.role];
    const { turn, body } = request;
    heard.turns.push({ at, request, busyMs: turn % TURNS === 0 ? busyMsOf(heard.pid) : undefined });
    const reply = turn < TURNS ? call(tool, { command: commandOf(turn), ...moreArguments }) : finish;
    return body.stream ? reply : whole(reply, turn);
  });
  return { ...server, heard };
}

/** One whole run in a new repository. Sampling memory takes time, so a run that does it has no timings to use. */
export async function trial(contender, home, { memory = false } = {}) {
  const model = await startScript(contender);
  const { dir } = createRepository(GREETER);
  const { args, env } = contender.launch({ url: model.url, home });
  const base = { PATH: process.env.PATH, HOME: home, TMPDIR: tempDir(), PWD: dir, LANG: "C.UTF-8", ...GIT_ENV };

  const startedAt = performance.now();
  const running = runProcess(contender.program, args, { cwd: dir, env: { ...base, ...env } });
  model.heard.pid = running.child.pid;
  const limit = setTimeout(() => running.child.kill("SIGKILL"), LIMIT_MS);
  const peak = memory ? watchMemory(running.child.pid) : () => undefined;
  const { code, output } = await running;
  const peakBytes = peak();
  clearTimeout(limit);
  await model.close();

  const { firstAt, turns } = model.heard;
  const ran = turns
    .slice(1)
    .filter(({ request }, turn) => JSON.stringify(request.messages.at(-1)).includes(answerTo(turn)));
  if (code !== 0 || ran.length !== TURNS || turns.length !== TURNS + 1) {
    const did = `made ${turns.length} requests, ran ${ran.length} of ${TURNS} commands and exited with ${code}`;
    throw new Error(`${contender.name} ${did}:\n${output.slice(-3000)}`);
  }
  return {
    startMs: firstAt - startedAt,
    executorStartMs: turns[0].at - startedAt,
    turnMs: (turns[TURNS].at - turns[0].at) / TURNS,
    busyMs: (turns[TURNS].busyMs - turns[0].busyMs) / TURNS,
    requestBytes: Buffer.byteLength(JSON.stringify(turns[0].request.body)),
    peakBytes,
    output,
  };
}
