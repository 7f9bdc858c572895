import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tryExec } from "../base/exec.js";
import { Failure } from "../base/failure.js";

export interface SigningKey {
  /** The private key, as OpenSSH saves it. */
  text: string;
  /** A folder that no sandbox can see. */
  dir: string;
}

/** Makes git sign with ssh-keygen, whichever program the user's own config names. */
export const SSH_SIGNING_ENV = {
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_0: "gpg.format",
  GIT_CONFIG_VALUE_0: "ssh",
  GIT_CONFIG_KEY_1: "gpg.ssh.program",
  GIT_CONFIG_VALUE_1: "ssh-keygen",
};

/** The empty passphrase makes ssh-keygen fail on a locked key, instead of prompting at the terminal. */
async function requireUsable(file: string): Promise<void> {
  const { exitCode, stderr } = await tryExec("ssh-keygen", ["-y", "-P", "", "-f", file]).catch((cause: unknown) => {
    const message = "Signing commits needs ssh-keygen. Install the OpenSSH client where Harness runs.";
    throw new Failure("setting", message, { cause });
  });
  if (exitCode === 0) return;
  const message = /passphrase/.test(stderr)
    ? "HARNESS_SIGNING_KEY has a passphrase. Set it to a key that has none."
    : "HARNESS_SIGNING_KEY is not an SSH private key. Set it to the whole key file, not the .pub one.";
  throw new Failure("setting", message);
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
