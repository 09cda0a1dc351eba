# SPDX-License-Identifier: GPL-2.0-only
"""`faultline top` as root on the patched kernel: the whole system, and the tracepoints."""

import re

import harness


class Top(harness.TestCase):
    def whole_run(self, *arguments):
        return self.faultline("top", "-d", 600, "-E", 1000, *arguments, "--",
                              harness.workload("faulting.c"), "touches", 500, root=True).stdout

    def test_user_and_kernel_functions_share_a_table(self):
        text = self.whole_run("-a", "-e", "page-faults", "--fields", "sample,sym")
        self.assertRegex(text, r" 500 +\[\.\] first_touch\n")
        self.assertRegex(text, r"\[k\] [a-z_]")

    def test_fault_time_from_the_tracepoints(self):
        text = self.whole_run("-a", "--faults", "--source", "tracepoint")
        self.assertEqual(re.findall(r"% +(\d+) .* first_touch$", text, re.M), ["500"])
