import type { Project } from "../project.js";
import type { Ecosystem } from "./ecosystem.js";

/** Reads CMake files at most one folder down: deep enough for `tests/`, but not for a vendored project. */
async function listsOf(project: Project): Promise<string> {
  const paths = project.find(/^([^/]+\/)?(CMakeLists\.txt|[^/]+\.cmake)$/);
  return (await Promise.all(paths.map((path) => project.read(path)))).join("\n");
}

export const cmake: Ecosystem = {
  manifests: ["CMakeLists.txt"],
  inputs: ["CMakePresets.json", "vcpkg.json", "conanfile.*"],
  downloads: [],
  programs: /^(cmake|ctest)$/,
  isLastResort: true,
  async steps(project) {
    const root = await project.read("CMakeLists.txt");
    if (!/^\s*project\s*\(/im.test(root)) return { setup: [], ci: [] };
    // Tests are often behind an option that is off by default.
    const switches = [...root.matchAll(/option\s*\(\s*((?:\w+_)?(?:UNIT_?)?TEST(?:S|ING)?)\s/gi)]
      .map(([, name = ""]) => name)
      .filter((name) => !/(^|_)(NO|WITHOUT|DISABLE|SKIP|FUZZ\w*|CUDA|PERF\w*|SLOW|SYSTEM|INSTALL)_/i.test(name));
    const configure = ["cmake -S . -B build", ...new Set(switches.map((name) => `-D${name}=ON`))].join(" ");
    const hasTests = /^\s*(enable_testing\s*\(|include\s*\(\s*CTest)/im.test(await listsOf(project));
    const tests = hasTests ? ["ctest --test-dir build --output-on-failure --no-tests=error"] : [];
    return { setup: [], ci: [configure, "cmake --build build", ...tests] };
  },
  async download(words, project) {
    const configures = words[0] === "cmake" && !words.some((word) => /^(--build|--install|-E|-P)$/.test(word));
    const downloads = configures && /FetchContent|CPMAddPackage/.test(await listsOf(project));
    return downloads ? `${words.join(" ")} -DFETCHCONTENT_UPDATES_DISCONNECTED=ON` : null;
  },
};
