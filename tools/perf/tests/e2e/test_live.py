# SPDX-License-Identifier: GPL-2.0-only
"""--call-graph live: stacks are unwound while recording, and stored as ordinary callchains."""

import re

import faulting
import harness

NO_FRAME_POINTERS = ("-O1", "-fomit-frame-pointer", "-fno-optimize-sibling-calls")


class Live(faulting.TestCase):
    def deep(self):
        return harness.workload("deep.c", *NO_FRAME_POINTERS)

    def stacks(self, tool="faultline"):
        """The functions of each sample in `touch`."""
        result = getattr(self, tool)("script", "-i", "l.data", "-F", "ip,sym", "--no-inline")
        stacks = [re.findall(r"^\s+[0-9a-f]+ (\S+)", sample, re.M)
                  for sample in result.stdout.split("\n\n")]
        return [stack for stack in stacks if stack[:1] == ["touch"]]

    def record(self, *arguments, graph="live"):
        return self.faultline("record", "-o", "l.data", "-e", "page-faults", "--call-graph", graph,
                              "--", self.deep(), *arguments)

    def test_whole_stacks_that_perf_reads(self):
        self.record(3, 100, 50)
        for tool in ("faultline", "perf"):
            stacks = self.stacks(tool)
            self.assertEqual([stack[:5] for stack in stacks],
                             [["touch", "descend", "descend", "descend", "main"]] * 50)
            self.assertEqual({stack[-1] for stack in stacks}, {"_start"})
        self.assertNotIn("STACK_USER", self.perf("evlist", "-v", "-i", "l.data").stdout)

    def test_a_larger_copy_is_taken_once_stacks_are_cut(self):
        self.record(20, 2000, 200)
        stacks = self.stacks()
        self.assertEqual(len(stacks), 200)
        self.assertNotIn("main", stacks[0])
        self.assertEqual(stacks[-1][:22], ["touch"] + ["descend"] * 20 + ["main"])

    def test_a_stack_that_no_copy_holds_is_marked(self):
        self.record(40, 2000, 20)
        result = self.faultline("report", "--stdio", "-i", "l.data")
        self.assertGreaterEqual(int(re.search(r"(\d+) of \d+ stacks .* are truncated",
                                              result.stderr)[1]), 20)
        report = self.faults("--", self.deep(), 40, 2000, 20)
        self.assertGreaterEqual(report["stacks_truncated"], 20)

    def test_it_is_the_default_for_faults(self):
        report = self.faults("--", self.deep(), 3, 100, 50)
        self.assertEqual([(stack["faults"], stack["frames"][:5]) for stack in report["stacks"]
                          if stack["frames"][0] == "touch"],
                         [(50, ["touch", "descend", "descend", "descend", "main"])])

    def test_a_storm_without_root_loses_no_fault(self):
        report = self.scenario("storm", 20000)
        self.assert_function(report, "first_touch", 20000, "first-touch")
        self.assertEqual(report["lost"], 0)
        self.assertGreater(report["overhead_ns"], 0)
        self.assertRegex(report["text"], r"Watching added about .* to the run")

    def test_live_and_dwarf_do_not_mix(self):
        result = self.faultline("record", "-e", "page-faults/call-graph=dwarf/,cpu-clock",
                                "--call-graph=live", "true", status=2)
        self.assertIn("both live and dwarf", result.stderr)
