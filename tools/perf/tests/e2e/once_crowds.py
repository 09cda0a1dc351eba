# SPDX-License-Identifier: GPL-2.0-only
"""Exact counts with 5,000 processes and 2,000 threads, each of which takes one fault in touch()."""

import json
import resource

import watching
from harness import FAULTLINE
from watching import counted

FORKS, THREADS = 5000, 2000
RECORD, FAULTS = ("record", "-e", "page-faults:u"), ("faults", "--json=out.json")


def low_limit():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))


class Crowds(watching.TestCase):
    def assert_report(self, count):
        """Gives the number of faults that began."""
        report = json.loads((self.dir / "out.json").read_text())
        rows = {row["name"]: row["faults"] for row in report["by_function"]}
        self.assertEqual((rows["touch"], report["lost"]), (count, 0))
        return report["faults"] + report["unfinished"]

    def assert_recording(self, count):
        """Gives the number of samples."""
        samples = self.samples("tid,ip,sym", tool="faultline")
        threads = [tid for tid, *place in samples if "touch" in place]
        self.assertEqual((len(threads), len(set(threads))), (count, count))
        return len(samples)

    def run_under(self, *command, mode, count):
        """The threads wait for a byte, which any file has."""
        with open(counted(), "rb") as byte:
            self.faultline(*command, counted(), mode, count, stdin=byte, preexec_fn=low_limit)

    def attach_beside_stat(self, process, *command):
        """Gives stat's count of the same run."""
        stat = self.start(FAULTLINE, "stat", "-x,", "-e", "page-faults:u", "-p", process.pid, "--",
                          *watching.ANNOUNCE, preexec_fn=low_limit)
        self.assertEqual(stat.stdout.readline(), "attached\n")
        self.attach(process, *command, preexec_fn=low_limit)
        return int(self.finish(stat).stderr.split(",")[0])

    def test_forks_of_a_command(self):
        self.run_under(*RECORD, mode="forks", count=FORKS)
        self.assert_recording(FORKS)

    def test_threads_of_a_command(self):
        self.run_under(*FAULTS, mode="threads", count=THREADS)
        self.assert_report(THREADS)

    def test_forks_of_a_running_process(self):
        total = self.attach_beside_stat(self.waiting("later-forks", FORKS), *FAULTS)
        self.assertEqual(self.assert_report(FORKS), total)

    def test_threads_of_a_running_process(self):
        for command, check in ((FAULTS, self.assert_report), (RECORD, self.assert_recording)):
            total = self.attach_beside_stat(self.waiting("threads", THREADS), *command)
            self.assertEqual(check(THREADS), total)
