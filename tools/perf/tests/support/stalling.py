# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of findings share."""

import os
import re
import shlex

import faulting
import harness

DATA = "it's data"
SIZE = 32 << 20

# A busy machine adds preemption to any run, and can stretch a run until its faults are negligible.
OF_THE_MACHINE = ("preempted", "negligible")


def program():
    return harness.workload("stalling.c")


def commands(advice):
    """What the advice gives to be typed."""
    return re.findall(r"`([^`]+)`", advice)


def settings(advice):
    return dict(word.split("=", 1) for word in shlex.split(commands(advice)[0]))


def faults_of(report, finding):
    return sum(row["faults"] for row in report["findings"] if row["id"] == finding)


class TestCase(faulting.TestCase):
    def make_data(self, cold=False, path=None, size=SIZE):
        path = path or self.dir / DATA
        with open(path, "wb") as file:
            # Small writes keep the file in small folios.
            for _ in range(size // 4096):
                os.write(file.fileno(), b"x" * 4096)
            os.fsync(file.fileno())
            if cold:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        path.chmod(0o666)

    def stall(self, *words, options=(), **more):
        return self.faults(*options, "--", program(), *words, **more)

    def leading(self, report, expected, advice=""):
        """Checks which finding comes first, and returns it."""
        parts = [row for row in report["findings"] if row["id"] not in ("incomplete", "negligible")]
        self.assertEqual(sum(row["total_ns"] for row in parts), report["total_ns"])
        self.assertEqual(report["advice"], report["findings"][0]["advice"])
        first = next(row for row in report["findings"] if row["id"] not in OF_THE_MACHINE)
        self.assertEqual(first["id"], expected, report["text"])
        self.assertIn(advice, first["advice"], report["text"])
        return first

    def assert_cured(self, finding, after):
        """Most of the finding's faults must go, and not merely turn into others."""
        self.assertLess(faults_of(after, finding["id"]), finding["faults"] / 4, after["text"])
        self.assertLess(after["faults"], finding["report_faults"] - finding["faults"] / 2,
                        after["text"])

    def diagnose(self, scenario, expected, advice="", **options):
        report = self.stall(scenario, **options)
        return {**self.leading(report, expected, advice), "report_faults": report["faults"],
                "report": report}

    def diagnose_and_cure(self, scenario, expected, advice, **options):
        finding = self.diagnose(scenario, expected, advice, **options)
        self.assert_cured(finding, self.stall(scenario, "cured", **options))
        return finding
