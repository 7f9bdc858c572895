/** Hears the events of Mocha's runner, beside whatever reporter is set. */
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
