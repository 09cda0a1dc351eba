# SPDX-License-Identifier: GPL-2.0-only
"""Runs end-to-end tests and prints TAP: run.py [MODULE[.CLASS[.TEST]] ...].

A module may be a glob; the default is test_*, which `make check` runs plainly and with sanitizers.
It runs once_* only plainly, and guest_* inside the patched kernel.
"""

import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent

sys.dont_write_bytecode = True
sys.path[:0] = [str(TESTS / folder) for folder in ("support", "e2e", "guest")]


class TapResult(unittest.TestResult):
    def fail_with(self, test, error):
        print(f"not ok {test.id()}")
        for line in self._exc_info_to_string(error, test).splitlines():
            print("#", line.encode(errors="backslashreplace").decode())

    def addSuccess(self, test):
        print(f"ok {test.id()}")

    def addSkip(self, test, reason):
        print(f"ok {test.id()} # SKIP {reason}")

    def addError(self, test, err):
        super().addError(test, err)
        self.fail_with(test, err)

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def main():
    sys.stdout.reconfigure(line_buffering=True)
    names = []
    for name in sys.argv[1:] or ["test_*"]:
        names += sorted(path.stem for path in TESTS.glob(f"*/{name}.py")) or [name]
    result = TapResult()
    unittest.defaultTestLoader.loadTestsFromNames(names).run(result)
    return 0 if result.testsRun and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
