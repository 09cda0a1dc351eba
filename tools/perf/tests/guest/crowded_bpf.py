# SPDX-License-Identifier: GPL-2.0-only
"""The BPF source under crowds of faults and tasks. It takes minutes under emulation."""

import debian_bpf
from privileged import timed_stalls


class Crowds(debian_bpf.TestCase):
    def assert_counted(self, scenario, count):
        report = self.run_script(f"exec {timed_stalls()} {scenario} {count}")
        self.assertIn(count - self.stores(report), range(report["lost"] + 1))
        self.assertEqual(report["unfinished"], 0)
        print(f"# {scenario}: {self.stores(report)} of {count}, {report['lost']} lost")

    def test_a_million_faults(self):
        self.assert_counted("storm", 1_000_000)

    def test_threads(self):
        self.assert_counted("threads", 2000)

    def test_forks(self):
        self.assert_counted("forks", 5000)
