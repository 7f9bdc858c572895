import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { commitTree } from "../../actions/lib/git/commits.js";
import { withKeyFile } from "../../actions/lib/git/signing.js";
import { Git } from "../../actions/lib/git/git.js";
import { lacks } from "../support/programs.js";
import { createRepository, git, tempDir } from "../support/repository.js";
import { signingKey } from "../support/signing.js";

describe.skipIf(lacks("signed commits", "ssh-keygen"))("a signing key", () => {
  it("signs the same commit twice, however it was pasted and whatever git is set to sign with", async () => {
    const { gitDir, commit } = createRepository({ "a.txt": "a\n" });
    git(gitDir, "config", "gpg.ssh.program", "a-password-manager");
    const [key, dir] = [signingKey("bot@example.com"), tempDir()];
    const sign = (text) =>
      withKeyFile({ text, dir }, (keyFile) => {
        const maker = { name: "Bot", email: "bot@example.com", keyFile };
        return commitTree(new Git(gitDir), `${commit}^{tree}`, [commit], "Sign", new Date("2026-01-05"), maker);
      });
    const signed = await sign(key.text);

    expect(await sign(key.text.trim().replaceAll("\n", "\r\n"))).toBe(signed);
    expect(readdirSync(dir)).toEqual([]);
    git(gitDir, "config", "--unset", "gpg.ssh.program");
    expect(key.verdicts(gitDir, signed)).toEqual(["G bot@example.com", "N"]);
  });

  it("is refused when it is locked or is the public half, and is not left behind", async () => {
    const [{ file }, dir] = [signingKey("bot@example.com"), tempDir()];
    execFileSync("ssh-keygen", ["-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", file]);
    const use = (path) => withKeyFile({ text: readFileSync(path, "utf8"), dir }, async () => {});

    await expect(use(file)).rejects.toThrow("has a passphrase");
    await expect(use(`${file}.pub`)).rejects.toThrow("not the .pub one");
    expect(readdirSync(dir)).toEqual([]);
  });
});
