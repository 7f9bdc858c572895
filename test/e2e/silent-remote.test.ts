import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { openScratch } from "../../actions/lib/git/remote-branches.js";
import { startGitHub } from "../support/github/index.js";
import { harness } from "../support/local.js";
import { createRepository, git, tempDir } from "../support/repository.js";

async function listen(onConnection = (socket) => socket.resume()) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    onConnection(socket);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { address: `127.0.0.1:${server.address().port}`, sockets };
}

it.each(["https", "git"])("a remote that never answers over %s is given up, with git's helpers", async (scheme) => {
  vi.stubEnv("GIT_HTTP_LOW_SPEED_TIME", "1");
  vi.stubEnv("no_proxy", "127.0.0.1");
  const { address, sockets } = await listen();
  const { branches } = await openScratch(tempDir(), { url: `${scheme}://${address}/a/b.git`, token: null });

  expect(await branches.move([{ branch: "gone", to: null }])).toMatchObject({
    outcome: "unknown",
    detail: expect.stringContaining("No answer came in time"),
  });
  await vi.waitUntil(() => sockets.every((socket) => socket.closed), 10_000);
});

it("a fetch that takes longer than the limit goes on while data comes", async () => {
  vi.stubEnv("GIT_HTTP_LOW_SPEED_TIME", "2");
  const content = randomBytes(1_000_000);
  const github = await startGitHub({ files: { "big.bin": content } });
  const { address, sockets } = await listen((socket) => {
    const upstream = socket.pipe(connect(Number(new URL(github.serverUrl).port), "127.0.0.1"));
    const trickle = async () => {
      for await (const chunk of upstream) {
        for (let at = 0; at < chunk.length; at += 30_000) {
          socket.write(chunk.subarray(at, at + 30_000));
          await sleep(80);
        }
      }
    };
    trickle().catch(() => {});
  });
  const scratch = await openScratch(tempDir(), { url: `http://${address}/${github.repo}.git`, token: github.token });

  const tip = await scratch.branches.tip("main");
  expect((await scratch.git.readFile(tip, "big.bin")).equals(content)).toBe(true);
  expect(sockets).toHaveLength(1);
});

it("a signal stops Harness while it waits for the remote", async () => {
  const { address, sockets } = await listen();
  const { dir } = createRepository({ "README.md": "# Widgets\n" });
  git(dir, "remote", "add", "origin", `http://${address}/a/b.git`);
  const env = { GITHUB_SERVER_URL: `http://${address}`, GITHUB_TOKEN: "a-token-of-the-test", TMPDIR: tempDir() };
  const running = harness(["status", "1"], { cwd: dir, env: { ...env, GIT_HTTP_LOW_SPEED_TIME: "3600" } });
  await vi.waitUntil(() => sockets.length > 0, 60_000);
  running.child.kill("SIGTERM");

  expect((await running).output).toContain("Harness was told to stop");
});
