import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir, writeFiles } from "../../support/repository.js";
import { bare, open, writePrograms } from "./fixtures.js";

const INSTALL = "-n apt-get install --yes -o DPkg::Lock::Timeout=60 bubblewrap";
const LIFT = "-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0";

/** A PATH of stand-ins for bwrap, sysctl and sudo, whose state is files beside them. */
function machine({ installed = false, restricted = false, staleLists = false, password = false, broken = false }) {
  const dir = tempDir();
  for (const name of ["bash", "cat", "cp"]) symlinkSync(bare(`command -v ${name}`).trim(), join(dir, name));
  writeFiles(dir, { calls: "", restricted: restricted ? "1" : "", stale: staleLists ? "1" : "" });
  writePrograms(dir, {
    [installed ? "bwrap" : "packaged"]: broken
      ? "echo 'bwrap: No permissions to create new namespace' >&2; exit 1"
      : `if [ -s ${dir}/restricted ]; then echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1; fi`,
    sysctl: `cat ${dir}/restricted`,
    sudo: `cd ${dir}; echo "$*" >> calls
      ${password ? "echo 'sudo: a password is required' >&2; exit 1" : ""}
      case "$*" in
        *update*) : > stale ;;
        *install*) [ ! -s stale ] && cp packaged bwrap ;;
        *sysctl*) : > restricted ;;
      esac`,
  });
  const sudoCalls = () => readFileSync(join(dir, "calls"), "utf8").split("\n").filter(Boolean);
  return { env: { PATH: dir }, sudoCalls };
}

describe.runIf(process.platform === "linux")("opening the sandbox", () => {
  test.each([
    ["a working machine", { installed: true }, []],
    ["a missing bubblewrap", {}, [INSTALL]],
    ["stale package lists", { staleLists: true }, [INSTALL, "-n apt-get update", INSTALL]],
    ["AppArmor's restriction", { installed: true, restricted: true }, [LIFT]],
    ["a fresh runner", { restricted: true }, [INSTALL, LIFT]],
  ])("uses sudo only as far as needed: %s", async (_, state, calls) => {
    const { env, sudoCalls } = machine(state);
    expect((await open({ env, install: true })).sandbox.confined).toBe(true);
    expect(sudoCalls()).toEqual(calls);
  });

  test.each([
    ["a missing bubblewrap", {}, false, /bwrap is not on PATH.*apt-get install bubblewrap/s],
    ["AppArmor", { installed: true, restricted: true }, false, /AppArmor.*uid map.*sudo sysctl -w kernel/s],
    ["no user namespaces", { installed: true, broken: true }, true, /No permissions.*user namespaces/s],
    ["an install that sudo refuses", { password: true }, true, /installing it failed.*password is required/s],
    ["a setting that sudo refuses", { installed: true, restricted: true, password: true }, true, /AppArmor.*password/s],
  ])("names the cause and the fixes: %s", async (_, state, install, message) => {
    const { env, sudoCalls } = machine(state);
    const failure = await open({ env, install }).catch((error) => error);
    expect(failure).toMatchObject({ code: "sandbox", message: expect.stringMatching(message) });
    expect(failure.message).toContain("`sandbox.mode: none`");
    expect(sudoCalls().length > 0).toBe(state.password === true);
  });

  test("needs no bubblewrap with sandbox.mode none", async () => {
    const { env, sudoCalls } = machine({});
    const { sandbox, output } = await open({ env, mode: "none", install: true });
    expect([sandbox.confined, await output("echo works"), sudoCalls()]).toEqual([false, "works\n", []]);
  });
});
