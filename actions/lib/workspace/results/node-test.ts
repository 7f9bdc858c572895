/**
 * Hears the events on the stream that feeds node:test's reporters. One more `--test-reporter` would switch off the
 * default one, and would not pair up with the repository's `--test-reporter-destination`.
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
    const isIgnored = [skip, todo].some((reason) => reason !== undefined && reason !== false);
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
