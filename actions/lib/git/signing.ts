import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { Failure } from "../run/failure.js";

export interface SigningKey {
  /** The private key, as OpenSSH saves it. */
  text: string;
  /** A folder that no sandbox can see. */
  dir: string;
}

/** With an empty passphrase given, ssh-keygen refuses a locked key where it would otherwise ask a terminal. */
async function requireUsable(file: string): Promise<void> {
  try {
    await promisify(execFile)("ssh-keygen", ["-y", "-P", "", "-f", file]);
  } catch (cause) {
    const { code, stderr = "" } = cause as { code?: unknown; stderr?: string };
    const message =
      code === "ENOENT"
        ? "Signing commits needs ssh-keygen. Install the OpenSSH client where Harness runs."
        : /passphrase/.test(stderr)
          ? "HARNESS_SIGNING_KEY has a passphrase. Set it to a key that has none."
          : "HARNESS_SIGNING_KEY is not an SSH private key. Set it to the whole key file, not the .pub one.";
    throw new Failure("setting", message, { cause });
  }
}

/** The key is on disk only while `sign` runs. */
export async function withKeyFile<T>({ text, dir }: SigningKey, sign: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(dir, "key-"));
  const file = join(folder, "key");
  try {
    // OpenSSH refuses Windows line ends and a missing last one, and a pasted secret often has either.
    await writeFile(file, `${text.trim().replaceAll("\r\n", "\n")}\n`, { mode: 0o600 });
    await requireUsable(file);
    return await sign(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
