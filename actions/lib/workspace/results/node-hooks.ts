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

/** Listens to the events of Mocha's runner, alongside whatever reporter is set. */
export const MOCHA_HOOK = String.raw`
function watchMocha(program) {
  const [, folder] = /^(.*\/mocha)\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.exec(program) || [];
  if (!folder) return;
  const loaded = require(folder);
  const Mocha = loaded.default || loaded;
  // The command may only start another process. The one that runs tests makes a Mocha, whose constructor calls this.
  patches.push(patch(Mocha.prototype, "ui", (ui) => function () {
    this.options.bail = false;
    listenToMocha(Mocha.Runner, openLog("mocha"));
    return ui.apply(this, arguments);
  }));
}

function listenToMocha(Runner, add) {
  const statuses = new Map();
  let runner;
  const titlesOf = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
  const nameOf = (test) => [test.file || (test.parent || {}).file, ...titlesOf(test)].filter(Boolean).join(" > ");
  // A test that has passed can still fail, as when it calls done() twice. So the results are written last.
  process.on("exit", () => {
    for (const [test, status] of statuses) add(status, nameOf(test));
  });
  patch(Runner.prototype, "emit", (emit) => function (event, test) {
    runner = runner || this;
    if (this !== runner) return emit.apply(this, arguments);
    if (event === "fail" && test.type !== "test") add("error", nameOf(test) + " failed");
    else if (event === "fail") statuses.set(test, "failed");
    else if (event === "pass" && !statuses.has(test)) statuses.set(test, "passed");
    else if (event === "pending") statuses.set(test, "skipped");
    else if (event === "end" && (!this.failures || statuses.size >= this.total)) add("end");
    return emit.apply(this, arguments);
  });
}
`;

/**
 * Listens to the stream that feeds node:test's reporters. Adding a `--test-reporter` would switch off the default
 * reporter, and would not pair up with the repository's `--test-reporter-destination`.
 */
export const NODE_TEST_HOOK = String.raw`
function watchNodeTest() {
  const { Readable, Stream } = require("stream");
  let stream, listener;
  const emit = function (type, data) {
    if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
      if (!hasLeft) {
        stream = this;
        listener = nodeTestListener(openLog("node:test", "--test"));
        patch(stream, "emit", () => emit);
      }
      if (this === stream) listener(type, data);
    }
    return Stream.prototype.emit.apply(this, arguments);
  };
  patches.push(patch(Readable.prototype, "emit", () => emit));
}

function nodeTestListener(add) {
  const folder = process.cwd();
  const titles = [];
  const waiting = new Map();
  let hasFailed = false;
  process.on("exit", () => {
    // Node says nothing of a file that crashes after one of its tests has failed.
    for (const [file, count] of waiting) if (count > 0 && hasFailed) add("error", file + " ended early");
    add("end");
  });
  return (type, { name = "", nesting, file = "", skip, todo, expectFailure, details = {}, message } = {}) => {
    file = file.startsWith("file:") ? require("url").fileURLToPath(file) : file;
    const isFile = nesting === 0 && resolve(folder, name) === (file || name);
    const count = (change) => isFile || waiting.set(file, (waiting.get(file) || 0) + change);
    if (type === "test:enqueue") count(1);
    if (type === "test:start") titles.splice(nesting, Infinity, name);
    if (type === "test:diagnostic" && /^Error: .* asynchronous activity after the test ended/.test(message)) {
      add("error", "node:test caught an error after a test had ended");
    }
    if (type !== "test:pass" && type !== "test:fail") return;
    count(-1);
    const names = isFile ? [file || name] : [file, ...titles.slice(0, nesting), name];
    // Newer versions report a file in which no test matches the filter as one test that passes.
    const isFilteredOut = isFile && type === "test:pass" && /--test-(name-pattern|only)/.test(process.execArgv.join());
    const isIgnored = isFilteredOut || [skip, todo].some((reason) => reason !== undefined && reason !== false);
    const isRed = type === "test:fail" && !isIgnored;
    hasFailed = hasFailed || isRed;
    if (isRed && (isFile || details.type === "suite")) {
      if ((details.error || {}).failureType !== "subtestsFailed") add("error", names.join(" > ") + " failed outside its tests");
    } else if (details.type !== "suite") {
      add(isRed ? "failed" : isIgnored || expectFailure ? "skipped" : "passed", ...names);
    }
  };
}
`;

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
