import { PYTEST_HOOK, UNITTEST_HOOK } from "./python-hooks.js";
import { readHookLogs, type TestRunner } from "./runner.js";

/** Python loads this at every start. The hooks are compiled under no file's name, so that coverage tools ignore them. */
const SITE_CUSTOMIZE = `
import os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
LOAD = """
def load(name):
    with open(HERE + "/" + name + ".hook") as file:
        exec(compile(file.read(), "<harness>", "exec"), globals())
load("watcher")
"""
if sys.version_info[0] > 2:
    exec(LOAD, {"__name__": "harness_results", "HERE": HERE})

# This file hides any other of its name, so it loads that one. Python expects an ImportError when there is none.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
import sitecustomize
`;

/** Waits for a runner to be imported, so that other programs pay almost nothing. */
const WATCHER = `
import sys


class Watcher(object):
    hooks = {"_pytest.config": "pytest", "unittest.runner": "unittest", "tox": "tox"}

    def find_spec(self, name, path=None, target=None):
        hook = self.hooks.pop(name, None)
        if hook is None:
            return None
        import importlib.util
        spec = importlib.util.find_spec(name)
        loader = spec and spec.loader
        if isinstance(loader, type) or not hasattr(loader, "exec_module"):
            return spec

        def exec_module(module):
            del loader.exec_module
            loader.exec_module(module)
            attach(hook, module)

        loader.exec_module = exec_module
        return spec


def attach(hook, module):
    try:
        if "Log" not in globals():
            load("log")
        load(hook)
        install(module)
    except Exception:
        pass  # A version that the hook does not fit runs unrecorded.


sys.meta_path.insert(0, Watcher())
`;

const LOG = `
import os, sys
from json import dumps
from os import getpid, write

ROOT = os.path.dirname(HERE)
OUR_ENTRIES = [
    ("PYTHONPATH", ":", HERE),
    ("PATH", ":", ROOT + "/bin"),
    ("NODE_OPTIONS", " ", '--require "%s/node_modules/hook.cjs"' % ROOT),
    ("HARNESS_RESULTS", ":", ROOT),
]


class Log:
    # A runner that starts while another is running was started by a test.
    is_open = False

    def __init__(self, runner):
        self.pid = getpid()
        self.file = os.open("%s/logs/python.%s" % (ROOT, os.urandom(8).hex()), os.O_WRONLY | os.O_CREAT)
        self.variables = {name: os.environ[name] for name, _, _ in OUR_ENTRIES if name in os.environ}
        for name, separator, entry in OUR_ENTRIES:
            rest = (separator + os.environ.pop(name, "") + separator).replace(separator + entry + separator, separator)
            if rest[1:-1]:
                os.environ[name] = rest[1:-1]
        Log.is_open = True
        self.add("start", runner)

    def add(self, kind, text):
        try:
            if getpid() == self.pid:
                write(self.file, (dumps([kind, text]) + "\\n").encode())
        except OSError:
            pass  # A test closed the file, so the run will be reported as unfinished.

    def close(self, is_complete):
        if is_complete:
            self.add("end", "")
        os.environ.update(self.variables)
        Log.is_open = False
`;

/** tox gives its commands only the variables that it is told to pass on. */
const TOX_HOOK = `
def install(tox):
    import subprocess
    start = subprocess.Popen.__init__

    def start_with_hook(self, *args, **options):
        env = options.get("env")
        if env and not Log.is_open and HERE not in env.get("PYTHONPATH", ""):
            options["env"] = dict(env, PYTHONPATH=":".join(filter(None, [HERE, env.get("PYTHONPATH")])))
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_with_hook
`;

/** The shims put the hook back after `PYTHONPATH=src pytest`. */
const PROGRAMS = ["python", "python3", "pytest", "coverage", "tox", "nox", "uv", "poetry", "pdm", "hatch"];

export const pythonRunners: TestRunner = {
  files: {
    "python/sitecustomize.py": SITE_CUSTOMIZE,
    "python/watcher.hook": WATCHER,
    "python/log.hook": LOG,
    "python/pytest.hook": PYTEST_HOOK,
    "python/unittest.hook": UNITTEST_HOOK,
    "python/tox.hook": TOX_HOOK,
  },
  shims: Object.fromEntries(PROGRAMS.map((program) => [program, "enter"])),
  read: (recorded) => readHookLogs(recorded.logs("python")),
};
