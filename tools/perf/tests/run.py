# SPDX-License-Identifier: GPL-2.0-only
"""Runs end-to-end tests and prints TAP: run.py [-j N] [MODULE[.CLASS[.TEST]] ...].

A module may be a glob; the default is test_*, which `make check` runs plainly and with sanitizers.
It runs once_* only plainly, guest_* on the patched kernel, and debian_* on Debian's own.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent

sys.dont_write_bytecode = True
sys.path[:0] = [str(TESTS / folder) for folder in ("support", "e2e", "guest")]


def cpu_seconds():
    """The CPU time of this process, and of the children that it has waited for."""
    return sum(os.times()[:4])


class TapResult(unittest.TestResult):
    current, started = None, 0

    def startTest(self, test):
        super().startTest(test)
        self.current, self.started = test, cpu_seconds()

    def fail_with(self, test, error):
        print(f"not ok {test.id()}")
        for line in self._exc_info_to_string(error, test).splitlines():
            print("#", line.encode(errors="backslashreplace").decode())

    def addSuccess(self, test):
        print(f"ok {test.id()} # {cpu_seconds() - self.started:.1f} s of CPU time")

    def addSkip(self, test, reason):
        print(f"ok {test.id()} # SKIP {reason}")

    def addError(self, test, err):
        super().addError(test, err)
        self.fail_with(test, err)

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def stop(number, frame):
    """KeyboardInterrupt is the one exception that unittest does not take for a test's failure."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def run_here(names):
    result = TapResult()
    try:
        unittest.defaultTestLoader.loadTestsFromNames(names).run(result)
    except KeyboardInterrupt:
        if result.current:
            print(f"not ok {result.current.id()} # the run was stopped here")
            result.current.doCleanups()
        raise
    return result.testsRun > 0 and result.wasSuccessful()


def run_apart(names, jobs):
    """Gives each name a process, and prints all of its output when it ends."""
    waiting, running, passed = list(names), {}, True

    def collect(pid):
        name, process, log = running.pop(pid)
        process.wait()
        with log:
            log.seek(0)
            text = log.read()
        sys.stdout.write(text)
        if process.returncode and "\nnot ok " not in f"\n{text}":
            print(f"not ok {name} # it ended with status {process.returncode}")
        return process.returncode == 0

    try:
        while waiting or running:
            if waiting and len(running) < jobs:
                name, log = waiting.pop(0), tempfile.TemporaryFile("w+", errors="backslashreplace")
                process = subprocess.Popen([sys.executable, __file__, name], stdout=log, stderr=log)
                running[process.pid] = name, process, log
            else:
                passed &= collect(os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT).si_pid)
    finally:
        # A run that is stopped still shows how far each module got.
        for pid in list(running):
            os.kill(pid, signal.SIGTERM)
            collect(pid)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int, default=1, metavar="N",
                        help="run N modules at once")
    parser.add_argument("names", nargs="*", default=["test_*"], metavar="NAME")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("-j needs a number above 0")

    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, stop)
    names = []
    for name in arguments.names:
        names += sorted(path.stem for path in TESTS.glob(f"*/{name}.py")) or [name]
    try:
        passed = run_apart(names, arguments.jobs) if arguments.jobs > 1 else run_here(names)
    except KeyboardInterrupt:
        return 130
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
