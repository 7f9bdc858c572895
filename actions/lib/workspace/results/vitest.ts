/**
 * Wraps `Vitest.start`. A `--reporter` flag would replace the config's reporters, and the class is not exported, so a
 * loader adds one line to the module that holds it.
 */
export const VITEST_HOOK = String.raw`
async function loadVitest(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.includes("/vitest/dist/") || !/^(class Vitest|\w+ Vitest = class) \{/m.test(loaded.source)) return loaded;
  return { ...loaded, source: loaded.source + '\n;process.emit("harness:vitest", Vitest);' };
}

function watchVitest(program) {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(program)) return;
  process.once("harness:vitest", (Vitest) => patch(Vitest.prototype, "start", (start) => async function (...args) {
    if (hasLeft || this.mode === "benchmark") return start.apply(this, args);
    const add = openLog("vitest");
    for (const { config } of [this, ...(this.projects || [])]) config.bail = 0;
    // Some versions throw when no file matches, and then pass.
    const outcome = await start.apply(this, args).catch((error) => {
      if (error && error.code === "VITEST_FILES_NOT_FOUND") add("end");
      throw error;
    });
    for (const file of this.state.getFiles()) {
      addVitestTask(add, file, [file.filepath + (file.projectName ? " [" + file.projectName + "]" : "")]);
    }
    if (this.state.getUnhandledErrors().length > 0) add("error", "vitest caught an unhandled error");
    add("end");
    return outcome;
  }));
  Module.register("data:text/javascript," + encodeURIComponent("export const load = " + loadVitest));
}

function addVitestTask(add, { tasks, fails, result }, names) {
  const { state, errors = [] } = result || {};
  if (!tasks) return add(state === "fail" ? "failed" : state === "pass" && !fails ? "passed" : "skipped", ...names);
  if (state === "fail" && errors.length > 0) add("error", names.join(" > ") + " failed outside its tests");
  for (const task of tasks) addVitestTask(add, task, [...names, task.name]);
}
`;
