# SPDX-License-Identifier: GPL-2.0-only
"""Real recordings from other machines and other tools, with perf as the oracle."""

import csv
import os
import re
import shutil
import unittest
from pathlib import Path

import harness

CORPUS = os.environ.get("FAULTLINE_CORPUS")

# perf has no unwinder for this file's architecture, and so leaves out every user frame.
PERF_DROPS_USER_FRAMES = "simpleperf-no_unwind.data"


@unittest.skipUnless(CORPUS, "FAULTLINE_CORPUS is not set")
class Corpus(harness.TestCase):
    def fetch(self, name):
        """The user that the commands run as may not be able to reach the corpus."""
        return shutil.copy(Path(CORPUS) / name, self.dir)

    def manifest(self):
        with open(Path(CORPUS) / "manifest.tsv") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(rows)
        return rows

    def assert_as_perf(self, name, *arguments):
        arguments = (*arguments, "-i", self.fetch(name))
        expected = self.perf(*arguments).stdout
        self.assertTrue(expected)
        self.assertEqual(self.faultline(*arguments).stdout.split("\n"), expected.split("\n"))

    def test_sample_counts(self):
        for row in self.manifest():
            with self.subTest(row["file"]):
                stats = self.faultline("report", "--stats", "-i", self.fetch(row["file"])).stdout
                count = re.search(r" SAMPLE events: +(\d+)", stats)
                self.assertEqual(count[1] if count else "0", row["samples"])

    def test_script_agrees_with_perf(self):
        for row in self.manifest():
            if not row["perf_6.1_reads"].startswith("yes"):
                continue
            with self.subTest(row["file"]):
                path = self.fetch(row["file"])
                arguments = ("script", "-F", "comm,tid,time,event,ip")
                ours = self.faultline(*arguments, "--no-itrace", "-i", path).stdout
                if row["file"] == PERF_DROPS_USER_FRAMES:
                    ours = re.sub(r"\t( +[0-9a-f]+|f{16})\n", "", ours)
                if "cat FILE" in row["perf_6.1_reads"]:
                    # In a pipe perf must decode the trace, which adds lines and widens a column.
                    piped = self.perf(*arguments, "-i", "-", stdin=self.start("cat", path).stdout)
                    self.assertEqual(ours.split(),
                                     " ".join(re.findall(".* cycles: .*", piped.stdout)).split())
                else:
                    theirs = self.perf(*arguments, "--no-itrace", "-i", path).stdout
                    self.assertEqual(ours.split("\n"), theirs.split("\n"))

    def test_default_text_with_modules_and_side_records(self):
        self.assert_as_perf("quipper-callgraph-3.8.data", "script", "--show-task-events",
                            "--show-mmap-events")
        self.assert_as_perf("quipper-ctx_switch_namespaces-4.14.data", "script", "-F", "tid,misc",
                            "--show-switch-events", "--show-namespace-events")
        self.assert_as_perf("simpleperf-g_fp.data", "script", "-F", "tid,uregs",
                            "--show-lost-events")

    def test_intel_pt_packets(self):
        for name in ("quipper-intel_pt-4.14.data", "quipper-piped.intel_pt-4.14.data"):
            path = self.fetch(name)
            # perf loses its place in a file that was written to a pipe, unless it comes from one.
            theirs = (self.perf("report", "-D", "-i", "-", stdin=self.start("cat", path).stdout)
                      if "piped" in name else self.perf("report", "-D", "-i", path))
            ours, theirs = (re.findall(r"^\.  \w{8}: .*", each.stdout, re.MULTILINE)
                            for each in (self.faultline("report", "-D", "-i", path), theirs))
            self.assertGreater(len(theirs), 80_000)
            self.assertTrue(ours == theirs)

    def test_branch_stacks(self):
        for fields in ("ip,brstack,dso", "brstacksym", "brstackoff"):
            self.assert_as_perf("quipper-branch_stack_hw_index.data", "script", "-F", fields)

    def test_descriptions(self):
        for name in ("quipper-group_desc-4.14.data", "quipper-hybrid_topology.data"):
            self.assert_as_perf(name, "script", "--header-only")
            self.assert_as_perf(name, "evlist", "-v")
            self.assert_as_perf(name, "buildid-list")
        self.assert_as_perf("quipper-callgraph-3.8.data", "buildid-list", "--with-hits")
        self.assert_as_perf("quipper-lost_samples-4.4.data", "report", "--stats")

    def test_tracepoint_formats_from_simpleperf(self):
        path = self.fetch("simpleperf-tracepoint_event_dynamic_field.data")
        text = self.faultline("script", "-F", "event,trace", "-i", path).stdout
        self.assertEqual(text.splitlines()[0],
                         'kprobes:myopen: (ffffffffa9a84150) name="perf.data" dfd=-100')
        names = self.faultline("evlist", "-i", self.fetch("simpleperf-trace_offcpu_v2.data"))
        self.assertEqual(names.stdout, "cpu-clock:u\nsched:sched_switch\n")
