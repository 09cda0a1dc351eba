# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of record and stat share: the `counted` workload, and ways to attach to it."""

import os
import subprocess
from pathlib import Path

import harness

# Counts exactly the events that `counted` was asked for, and nothing of its start-up.
WRITES = "mem:0x10000000:w:u"

# As the command beside -p, it says when the events are on, and then lasts until it is stopped.
ANNOUNCE = ("sh", "-c", "echo attached; exec sleep 600")


def counted():
    return harness.workload("counted.c")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class TestCase(harness.TestCase):
    def waiting(self, mode, count, program=None):
        """Starts a workload that makes its events when attach() tells it to."""
        process = self.start(program or counted(), mode, count, stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def attach(self, process, *arguments, option="-p", **options):
        tool = self.start(harness.FAULTLINE, *arguments, option, process.pid, "--", *ANNOUNCE,
                          **options)
        if tool.stdout.readline() != "attached\n":
            self.fail(tool.stderr.read())
        os.write(process.stdin.fileno(), b"x")
        self.finish(process)
        return self.finish(tool)

    def refusal(self, *arguments, status=1, **options):
        return self.faultline(*arguments, status=status, **options).stderr

    def samples(self, fields, *arguments, tool="perf", **options):
        """The words of each sample in perf.data, as perf reads it without a complaint."""
        result = getattr(self, tool)("script", "-G", "-F", fields, *arguments, **options)
        self.assertEqual(result.stderr, "")
        return [line.split() for line in result.stdout.splitlines()]

    def touches(self, *arguments, **options):
        return sum("touch" in words for words in self.samples("ip,sym", *arguments, **options))
