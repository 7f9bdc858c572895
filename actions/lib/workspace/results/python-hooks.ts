/** A plugin, registered from inside so that no option or variable names it. With xdist only the controller has it. */
export const PYTEST_HOOK = `
class PytestRecorder:
    def __init__(self, config):
        self.log = Log("pytest")
        self.statuses = {}
        self.failures = 0
        self.is_complete = False
        self.folder = os.getcwd()
        config.add_cleanup(lambda: self.log.close(self.is_complete))

    def name(self, report):
        return os.path.join(self.folder, report.nodeid)

    def pytest_configure(self, config):
        self.folder = str(getattr(config, "rootpath", None) or config.rootdir)
        given = getattr(config, "invocation_params", None)
        if config.option.maxfail and given and "--" not in given.args:
            # xdist's workers read the arguments again.
            object.__setattr__(given, "args", tuple(given.args) + ("--maxfail=0",))
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        self.is_complete = True

    def pytest_sessionstart(self):
        self.is_complete = False

    def pytest_collectreport(self, report):
        if report.failed:
            self.failures += 1
            self.log.add("error", self.name(report) + " could not be collected")

    def pytest_runtest_logreport(self, report):
        name = self.name(report)
        if report.failed and not hasattr(report, "wasxfail"):
            self.failures += 1
            self.statuses[name] = "failed"
            if hasattr(report, "context"):
                self.log.add("failed", name + " " + report.head_line.partition(" ")[2])
        elif report.outcome == "rerun":
            self.statuses.pop(name, None)
        elif (report.skipped or report.when == "call") and not hasattr(report, "context"):
            self.statuses.setdefault(name, "passed" if report.passed else "skipped")
        # A test whose xdist worker crashed has no teardown.
        if report.when not in ("setup", "call") and name in self.statuses:
            self.log.add(self.statuses.pop(name), name)

    def pytest_sessionfinish(self, session, exitstatus):
        self.is_complete = exitstatus in (0, 1, 5) and not (session.shouldstop or getattr(session, "shouldfail", False))
        if session.testsfailed > self.failures:
            self.log.add("error", "A pytest plugin failed the run")


def install(module):
    get_config = module.get_config

    def get_recorded_config(*args, **options):
        config = get_config(*args, **options)
        if not Log.is_open and not {"--version", "-V", "--help", "-h", "--collect-only", "--co"} & set(sys.argv):
            config.pluginmanager.register(PytestRecorder(config), "harness-results")
        return config

    module.get_config = get_recorded_config
`;

/** Listens to the results of `TextTestRunner`, which `unittest.main` and Django's runner use. */
export const UNITTEST_HOOK = `
UNITTEST_STATUSES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
}


def listen_to_unittest(result, log):
    folder = os.getcwd()
    statuses = {}

    def name(test):
        return os.path.join(folder, test.id().replace("__main__.", os.path.relpath(sys.argv[0], folder) + "::"))

    def note(status, test, *details):
        kind = type(test).__name__
        if kind in ("_FailedTest", "_ErrorHolder") and status == "failed":
            log.add("error", name(test).replace("unittest.loader._FailedTest.", "") + " could not be run")
        elif kind != "_SubTest" and statuses.get(name(test)) != "failed":
            statuses[name(test)] = status

    def note_subtest(test, subtest, error):
        if error:
            log.add("failed", name(subtest))
        if error or name(test) not in statuses:
            note("failed" if error else "passed", test)

    def finish(test):
        if name(test) in statuses:
            log.add(statuses.pop(name(test)), name(test))

    def before(method, listener):
        original = getattr(result, method)

        def both(*args, **options):
            try:
                listener(*args)
            except Exception:
                pass  # A test may have replaced what the listener uses.
            return original(*args, **options)

        setattr(result, method, both)

    for method, status in UNITTEST_STATUSES.items():
        before(method, lambda *args, status=status: note(status, *args))
    before("addSubTest", note_subtest)
    before("stopTest", finish)
    return result


def install(module):
    run = module.TextTestRunner.run

    def run_recorded(self, test):
        if Log.is_open:
            return run(self, test)
        log, result, make_result = Log("unittest"), None, self._makeResult
        self.failfast = False
        self._makeResult = lambda: listen_to_unittest(make_result(), log)
        try:
            result = run(self, test)
            return result
        finally:
            del self._makeResult
            log.close(result is not None and not result.shouldStop)

    module.TextTestRunner.run = run_recorded
`;
