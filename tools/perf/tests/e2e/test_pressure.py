# SPDX-License-Identifier: GPL-2.0-only
"""What `record` gives up when samples come faster than it can take them."""

import re
import signal

import faulting
import harness


class Pressure(faulting.TestCase):
    def touches(self):
        return self.faultline("script", "-i", "p.data", "-G", "-F", "ip,sym").stdout.count(
            " first_touch\n")

    def lost(self, notes):
        found = re.search(r"lost (\d+) samples", notes)
        return int(found[1]) if found else 0

    def test_a_full_ring_costs_samples_but_no_mapping(self):
        """The recorder is stopped while a process is forked, runs another program and faults."""
        script = (f"{faulting.program()} storm-on-request 20000; "
                  f"{faulting.program()} storm-on-request 1000")
        tool = self.stepping(harness.FAULTLINE, "record", "-e", "page-faults", "-m", "16", "-o",
                             "p.data", "--", "sh", "-c", script)
        self.expect(tool, "ready")
        self.stop(tool)
        for pause in ("stormed", "ready"):
            self.resume(tool)
            second = self.expect(tool, pause)[pause]
        tool.send_signal(signal.SIGCONT)
        lost = self.lost(self.finish(tool).stderr)

        self.assertGreater(lost, 10000)
        # The others are those of starting three programs.
        self.assertIn(self.touches() + lost, range(23000, 23400))
        events = self.faultline("script", "-i", "p.data", "--show-mmap-events",
                                "--show-task-events").stdout
        self.assertRegex(events, rf"PERF_RECORD_COMM exec: faulting:{second}/")
        self.assertRegex(events, rf"PERF_RECORD_MMAP2 {second}/.*r-xp .*/faulting\n")

    def test_a_slow_reader_costs_stacks_first(self):
        """Nobody reads the pipe until the program has made twice the 256 MiB that may wait."""
        script = f"{harness.workload('deep.c')} 40 2000 8000 100; echo done"
        tool = self.start(harness.FAULTLINE, "record", "-e", "page-faults", "-o", "-",
                          "--call-graph=dwarf,65528", "--", "sh", "-c", script)
        while tool.stderr.readline() != "done\n":
            self.assertIsNone(tool.poll())
        reader = self.start(harness.FAULTLINE, "script", "-i", "-", "-G", "-F", "ip,sym",
                            stdin=tool.stdout)
        kept = self.finish(reader).stdout.count(" touch\n")
        notes = self.finish(tool).stderr
        self.assertRegex(notes, r"[1-9]\d* samples were kept without their user stacks")
        self.assertIn(kept + self.lost(notes), range(8000, 8300))
