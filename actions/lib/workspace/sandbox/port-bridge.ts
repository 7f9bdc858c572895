import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Mount } from "./sandbox.js";

const SOCKETS = "/.ports";

/** Runs in the sandbox. It forwards each port there to that port's Unix socket, and prints a line when ready. */
const FORWARDER = `
const net = require("node:net");
const listen = (port, host) => new Promise((resolve, reject) => {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const bridge = net.connect({ path: "${SOCKETS}/" + port, allowHalfOpen: true });
    client.on("error", () => bridge.destroy()).pipe(bridge);
    bridge.on("error", () => client.destroy()).pipe(client);
  });
  server.on("error", reject).listen(Number(port), host, resolve);
});
const ports = process.argv.slice(1);
Promise.all([
  ...ports.map((port) => listen(port, "127.0.0.1")),
  Promise.allSettled(ports.map((port) => listen(port, "::1"))),
]).then(() => console.log("ready"), (error) => {
  console.error("Could not open a port in the sandbox: " + error.message);
  process.exit(1);
});`;

const START_FORWARDER = 'read -r < <(exec -c "$1" -e "$2" $3 3<&-) && shift 3 && exec "$@"';

interface PortBridge {
  mount: Mount;
  /** Goes before the command's own argv, to start the forwarder first. */
  argv: string[];
  close(): Promise<void>;
}

/** Carries the machine's loopback ports over Unix sockets, which reach into a network namespace. */
export async function openPortBridge(ports: number[]): Promise<PortBridge> {
  const folder = await mkdtemp(join(tmpdir(), "harness-ports-"));
  const sockets = new Set<Socket>();
  const forward = (from: Socket, to: Socket) => {
    sockets.add(from);
    from.on("close", () => sockets.delete(from));
    from.on("error", () => to.destroy()).pipe(to);
  };

  const servers = ports.map((port) => {
    const server = createServer({ allowHalfOpen: true }, (client) => {
      const service = connect({ host: "localhost", port, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
      forward(client, service);
      forward(service, client);
    });
    return server.listen(join(folder, String(port)));
  });
  await Promise.all(servers.map((server) => once(server, "listening")));

  return {
    mount: { source: folder, target: SOCKETS },
    argv: ["bash", "-c", START_FORWARDER, "bash", process.execPath, FORWARDER, ports.join(" ")],
    async close() {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
