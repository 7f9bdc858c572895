import type { Project } from "../project.js";
import type { BuildTool, Ecosystem } from "./ecosystem.js";

/** CMake remembers options, so a build folder serves only the very call that configured it. */
const KEY = `key=$({ pwd; printf '%s\\n' "$@"; env | grep -E '^(CC|CXX|[A-Z]*FLAGS|CMAKE_\\w+)=' | sort; } | sha1sum | cut -c -40)`;

const buildTool: BuildTool = {
  program: "cmake",
  callers: "cmake|ninja",
  sources: ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"].map((extension) => `*.${extension}`),
  build: `
${KEY}
folder=$("$real" "$@" | sed -n 's/^-- Build files have been written to: //p'; exit "\${PIPESTATUS[0]}") || exit
[[ $folder && " $* " != *" --build "* ]] || exit 0
# A folder that was configured in two ways holds the options of both.
! grep -qsxF "$folder" "$kept"/*.folder || echo "$folder" >>"$kept/mixed"
echo "$folder" >"$kept/$key.folder"`,
  // Only the objects are kept, with what configuring wrote. Programs and generated files are made again.
  keep: `
for record in "$kept"/*.folder; do
  folder=$(cat "$record") && [[ $folder == "$PWD"/* && -z $(git ls-files "$folder") ]] || continue
  ! grep -qsxF "$folder" "$kept/mixed" || continue
  find "$folder" \\( -name CMakeFiles -o -name '.ninja_*' \\) -prune -o ! -type d -cnewer "$record" -exec rm {} +
  cp -a "$folder" "\${record%.folder}"
done`,
  restore: `
${KEY}
if [[ -d $kept/$key ]] && folder=$(<"$kept/$key.folder") && [[ -z $(ls -A "$folder" 2>/dev/null) ]] && only_sources_differ; then
  date_sources
  mkdir -p "$folder" && cp -a "$kept/$key/." "$folder"
fi`,
};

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
  buildTool,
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
