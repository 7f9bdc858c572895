import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, tempDir } from "./repository.js";

/** A new SSH key of `email`. `verdicts` is git's own word on each commit: "G <signer>" when it is good, "N" for none. */
export function signingKey(email) {
  const file = join(tempDir(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
  writeFileSync(`${file}.signers`, `${email} ${readFileSync(`${file}.pub`, "utf8")}`);
  const verdicts = (dir, range) =>
    git(dir, "-c", `gpg.ssh.allowedSignersFile=${file}.signers`, "log", "--format=%G? %GS", range)
      .split("\n")
      .map((line) => line.trim());
  return { file, text: readFileSync(file, "utf8"), verdicts };
}
