/** Wraps `runCLI`, which Jest's own command and wrappers such as react-scripts call. */
export const JEST_HOOK = String.raw`
function watchJest() {
  const watch = (load) => function (request) {
    const core = load.apply(this, arguments);
    if (request !== "@jest/core" || hasLeft || !core.runCLI) return core;
    return Object.create(core, { runCLI: { value: (...args) => runJest(core, ...args), enumerable: true } });
  };
  patches.push(patch(Module, "_load", watch));
}

async function runJest(core, argv, ...rest) {
  if (hasLeft || argv.listTests || argv.showConfig || argv.clearCache) return core.runCLI(argv, ...rest);
  const add = openLog("jest");
  const outcome = await core.runCLI({ ...argv, bail: 0 }, ...rest);
  const { testResults, snapshot, wasInterrupted } = outcome.results;
  for (const { testFilePath, displayName, testExecError, testResults: tests } of testResults) {
    const file = testFilePath + (displayName ? " [" + (displayName.name || displayName) + "]" : "");
    if (testExecError) add("error", file + " failed outside its tests");
    for (const { status, failing, ancestorTitles, title } of tests) {
      add(status === "failed" || (status === "passed" && !failing) ? status : "skipped", file, ...ancestorTitles, title);
    }
  }
  if (snapshot.failure && !snapshot.unmatched) add("error", "jest found obsolete snapshots");
  if (!wasInterrupted) add("end");
  return outcome;
}
`;
