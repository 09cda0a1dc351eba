# SPDX-License-Identifier: GPL-2.0-only
"""report where it needs root: real tracepoints, and the kernel's names."""

from harness import TestCase
from test_report import body


class SameRowsAsPerf(TestCase):
    def compare(self, *options):
        """Rows of equal size may come in another order."""
        with self.subTest(options):
            ours, theirs = (sorted(body(tool("report", "--stdio", *options, root=True).stdout))
                            for tool in (self.faultline, self.perf))
            self.assertEqual(ours, theirs)
            self.assertTrue(any("%" in line for line in ours))

    def test_tracepoint_fields_and_kernel_callers(self):
        self.faultline("record", "-o", "perf.data", "-e", "sched:sched_switch", "-g",
                       "--kernel-callchains", "--", "sleep", "0.1", root=True)
        self.compare("--no-children", "-g", "none")
        self.compare("--no-children", "-g", "none", "-s", "prev_state,next_pid,next_comm")
        self.compare("--no-children", "-s", "sym", "-g", "folded,0")
