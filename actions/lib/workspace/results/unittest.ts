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
