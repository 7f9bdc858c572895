import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../../support/programs.js";
import { tempDir, writeFiles } from "../../support/repository.js";
import { bare, open, TOKEN, writePrograms } from "./fixtures.js";

const LAYOUTS = {
  nvm: {
    onPath: ".nvm/versions/node/v22/bin",
    programs: { ".nvm/versions/node/v22/lib/node_modules/tool/cli": 'cat "$REAL/.nvm/versions/node/v22/include/data"' },
    links: { ".nvm/versions/node/v22/bin/tool": "../lib/node_modules/tool/cli" },
    data: ".nvm/versions/node/v22/include/data",
    secret: ".nvm/versions/node/v22/etc/npmrc",
  },
  rustup: {
    onPath: ".cargo/bin",
    programs: { ".cargo/bin/tool": 'cat "$RUSTUP_HOME/toolchains/data"' },
    data: ".rustup/toolchains/data",
    secret: ".cargo/credentials.toml",
  },
  pyenv: {
    onPath: ".pyenv/shims",
    programs: { ".pyenv/shims/tool": 'cat "$PYENV_ROOT/versions/data"' },
    data: ".pyenv/versions/data",
    secret: ".pypirc",
  },
  asdf: {
    onPath: ".asdf/shims",
    programs: { ".asdf/shims/tool": 'cat "$ASDF_DATA_DIR/installs/$(cat ../.tool-versions)"' },
    files: { ".tool-versions": "data" },
    data: ".asdf/installs/data",
    secret: ".npmrc",
  },
  pipx: {
    onPath: ".local/bin",
    programs: { ".local/share/pipx/venvs/tool/bin/tool": 'cat "$REAL/.local/share/pipx/venvs/tool/pyvenv.cfg"' },
    links: { ".local/bin/tool": "../share/pipx/venvs/tool/bin/tool" },
    data: ".local/share/pipx/venvs/tool/pyvenv.cfg",
    secret: ".local/share/keyrings/login",
  },
  conda: {
    onPath: "miniforge/bin",
    programs: { "miniforge/bin/tool": 'cat "$REAL/miniforge/ssl/data"' },
    files: { "miniforge/conda-meta/history": "" },
    data: "miniforge/ssl/data",
    secret: "miniforge/.condarc",
  },
  "a project's node_modules": {
    onPath: "setup/node_modules/.bin",
    programs: { "setup/node_modules/.bin/tool": 'cat "$REAL/setup/node_modules/other/data"' },
    data: "setup/node_modules/other/data",
    secret: "setup/.env",
  },
};

const UNSET = { PYENV_ROOT: undefined, RUSTUP_HOME: undefined, ASDF_DATA_DIR: undefined };

describe.skipIf(lacks("toolchains in the sandbox", "bwrap"))("a toolchain in the sandbox", () => {
  test.each(Object.entries(LAYOUTS))(
    "works from the home folder, without the login beside it: %s",
    async (_, layout) => {
      const home = tempDir();
      writePrograms(home, layout.programs);
      writeFiles(home, {
        ...layout.files,
        [layout.data]: "works",
        [layout.secret]: TOKEN,
        [`${layout.onPath}/.keep`]: "",
      });
      for (const [link, target] of Object.entries(layout.links ?? {})) symlinkSync(target, join(home, link));
      const PATH = `${home}/${layout.onPath}:/usr/bin:/bin:${bare('dirname "$(command -v bwrap)"').trim()}`;
      const { output } = await open({ env: { ...UNSET, HOME: home, PATH } });

      expect(await output("tool", { env: { REAL: home } })).toBe("works");
      expect(await output(`touch ${home}/${layout.data}`)).toContain("Read-only file system");
      expect(bare(`cat ${home}/${layout.secret}`)).toBe(TOKEN);
      expect(await output(`cat ${home}/${layout.secret}`)).not.toContain(TOKEN);
    },
  );

  test("is found when PATH reaches it through a link in a hidden folder", async () => {
    const [installed, links] = [tempDir(), tempDir()];
    writePrograms(installed, { "bin/tool": "echo works" });
    symlinkSync(installed, join(links, "current"));
    const { output } = await open({ env: { PATH: `${links}/current/bin:${process.env.PATH}` }, hidden: [links] });
    expect(await output("tool")).toBe("works\n");
  });

  test("is given none of pyenv's hooks, which write to its shims", async () => {
    const home = tempDir();
    writeFiles(home, { ".pyenv/pyenv.d/exec/pip-rehash.bash": "", ".pyenv/shims/pip": "" });
    const { output } = await open({ env: { ...UNSET, HOME: home } });
    expect(await output('ls "$PYENV_ROOT"')).toBe("shims\n");
  });
});
