import type { Ecosystem } from "./ecosystem.js";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export const make: Ecosystem = {
  manifests: [...MAKEFILES, "configure.ac"],
  inputs: [],
  downloads: [],
  programs: /^make$/,
  isLastResort: true,
  async steps(project) {
    const makefile = MAKEFILES.find((name) => project.has(name));
    if (!makefile) {
      return { setup: [], ci: project.has("Makefile.am") ? ["autoreconf -fi", "./configure", "make check"] : [] };
    }
    const rules = await project.read(makefile);
    const target = ["test", "tests", "check"].find((name) =>
      new RegExp(`^([\\w.-]+ +)*${name}( +[\\w.-]+)* *:(?!:?=)`, "m").test(rules),
    );
    return { setup: [], ci: target ? [`make ${target}`] : [] };
  },
};
