# SPDX-License-Identifier: GPL-2.0-only
"""The recordings that each version of the format has, from x86-64 guests. The files never change.

The programs are not here, so nothing has a name. The figures are those that the runs printed.
"""

import json
import re
import shutil
from collections import Counter

import harness


class Release(harness.TestCase):
    folder = ""

    def setUp(self):
        super().setUp()
        for path in (harness.TESTS / "releases" / self.folder).iterdir():
            shutil.copyfile(path, self.dir / path.stem)

    def read(self, name, *command):
        return self.faultline(*command, "-i", name).stdout

    def assert_faults(self, name, causes, **figures):
        report = json.loads(self.read(name, "faults", "--json=-"))
        self.assertEqual({key: report[key] for key in figures}, figures)
        self.assertEqual({row["name"]: row["faults"] for row in report["by_cause"]}, causes)


class SecondFormat(Release):
    """faults --source SOURCE --call-graph fp -o FILE -- make_fault userfault 3"""

    folder = "0.2"

    def test_fault_tracepoints(self):
        causes = {"userfault": 3, "copy-on-write": 13, "file-cached": 32, "first-touch": 29,
                  "other": 2}
        self.assert_faults("tracepoint", causes, source="tracepoint", total_ns=129048746, lost=0,
                           blocked_ns=30578234, elapsed_ns=617255224)

    def test_software_events(self):
        causes = {"unknown": 11, "file-cached": 28, "first-touch": 29, "copy-on-write": 11,
                  "other": 2}
        self.assert_faults("software", causes, source="software", total_ns=118263500, lost=0,
                           blocked_ns=42302467, elapsed_ns=777583034)

    def test_bpf(self):
        causes = {"userfault": 3, "file-cached": 38, "copy-on-write": 13, "first-touch": 29}
        self.assert_faults("bpf", causes, source="bpf", total_ns=98123952, lost=0,
                           blocked_ns=55142151, elapsed_ns=621992069)


class FirstRelease(Release):
    folder = "0.1"

    def test_fault_tracepoints(self):
        """faults -o FILE -- make_fault userfault 3"""
        causes = {"userfault": 3, "file-cached": 32, "first-touch": 28, "copy-on-write": 13,
                  "other": 2}
        self.assert_faults("faults", causes, source="tracepoint", total_ns=199108237, lost=0,
                           blocked_ns=60476224, elapsed_ns=1123756633, overhead_ns=20753694,
                           invisible=3, kernel_mode=3, stacks_truncated=17)

    def test_software_events(self):
        """faults --source software -o FILE -- ./chain"""
        causes = {"unknown": 4, "file-cached": 12, "first-touch": 13, "copy-on-write": 3,
                  "other": 1}
        self.assert_faults("software", causes, source="software", total_ns=9714862, unfinished=0,
                           preempted_ns=269124, stacks_truncated=2)

    def test_contexts(self):
        """record -z --contexts -e cpu-clock -F 40 run_loopback 1500"""
        text = self.read("contexts", "report", "-q", "-n", "-gnone", "--no-children", "-scontext")
        self.assertEqual(re.findall(r"(\d+) +([A-Z]+)", text),
                         [("53", "KERNEL"), ("15", "SOFTIRQ"), ("3", "USER")])

    def test_callchains_are_what_perf_reads(self):
        """perf shows a context's marker as a frame, and we show a truncation as one."""
        def frames(text):
            return re.findall(r"(?m)^\t *(?!87654321|f{16})(\w+)", text)

        for name in ("faults", "software", "contexts"):
            theirs = frames(self.perf("script", "-f", "-i", name, "-F", "ip").stdout)
            self.assertGreater(len(theirs), 100)
            self.assertEqual(frames(self.read(name, "script", "-F", "ip")), theirs)

    def test_stack_copies_in_a_compressed_pipe(self):
        """record -z -d -e page-faults:u --call-graph dwarf,256 -o - ./chain"""
        ips = [int(ip, 16) for ip in self.read("pipe", "script", "-G", "-F", "ip").split()]
        self.assertEqual((len(ips), sum(ip in range(0x401670, 0x401690) for ip in ips)), (30, 8))
        self.assertEqual(self.read("pipe", "script", "-D").count("ustack: size 256"), 30)
        self.assertIn("c430ca9dee3a2453a3460fd9761a6a846014ed4b /tmp/release/chain\n",
                      self.read("pipe", "buildid-list"))

    def test_a_branch_trace(self):
        """record -e swtrace/@aux/u --filter 'filter parse_row @ branching' ./branching"""
        targets = re.findall(r"=> +(\w+)", self.read("branches", "script", "-F", "ip,addr"))
        self.assertEqual(Counter(targets), {"7f2498bbb000": 100, "7f2498bbb31f": 1})
