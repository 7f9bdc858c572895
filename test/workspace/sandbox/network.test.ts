import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { listener, open, send, TOKEN } from "./fixtures.js";

describe.skipIf(lacks("the sandbox's network", "bwrap"))("the sandbox's network", () => {
  test("is off unless the spec or the config asks for it", async () => {
    const probe = send(await listener());
    const { output } = await open();
    expect(await (await open({ mode: "none" })).output(probe)).toBe("received 5");
    expect(await output(probe)).toBe("ECONNREFUSED\n");
    expect(await output(probe, { network: true })).toBe("received 5");
    expect(await (await open({ network: true })).output(probe, { network: false })).toBe("received 5");
  });

  test("reaches exactly the ports of the config and the spec", async () => {
    const [configured, own, other] = [await listener(), await listener(), await listener()];
    const { output } = await open({ ports: [configured] });
    const spec = { ports: [own, configured] };
    expect(await output(send(configured, 20_000_000))).toBe("received 20000000");
    expect(await output(`${send(own)} & wait`, spec)).toBe("received 5");
    expect(await output(send(other), spec)).toBe("ECONNREFUSED\n");
    expect(await output(send(own))).toBe("ECONNREFUSED\n");
  });

  test("keeps its ports whatever Node options the commands have", async () => {
    const port = await listener();
    const { output } = await open({ ports: [port] });
    const env = { NODE_OPTIONS: "--require ./missing.js" };
    expect(await output(`NODE_OPTIONS= ${send(port)}`, { env })).toBe("received 5");
  });

  test("refuses a port that it cannot open", async () => {
    await expect(open({ ports: [80] })).rejects.toThrow("`sandbox.ports` lists 80");
  });

  test("comes with the registry and certificate settings that hold no secret", async () => {
    const dir = tempDir();
    writeFiles(dir, { "ca.pem": "certificate\n", "pip.conf": TOKEN, "client.pem": TOKEN });
    const { output } = await open({
      env: {
        NODE_EXTRA_CA_CERTS: `${dir}/ca.pem`,
        npm_config_registry: "http://127.0.0.1/npm",
        GOPROXY: `http://127.0.0.1/go,http://me:${TOKEN}@127.0.0.1/go`,
        https_proxy: `me:${TOKEN}@127.0.0.1`,
        PIP_INDEX_URL: `http://127.0.0.1/simple?key=${TOKEN}`,
        PIP_CONFIG_FILE: `${dir}/pip.conf`,
        PIP_CLIENT_CERT: `${dir}/client.pem`,
        CARGO_REGISTRIES_OURS_TOKEN: TOKEN,
      },
    });
    const settings = `echo "$npm_config_registry"; cat "$NODE_EXTRA_CA_CERTS" 2>/dev/null`;
    expect(await output(settings, { network: true })).toBe("http://127.0.0.1/npm\ncertificate\n");
    expect(await output(settings)).toBe("\n");
    expect(await output(`env; cat ${dir}/*`, { network: true })).not.toContain(TOKEN);
  });
});
