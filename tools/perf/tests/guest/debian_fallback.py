# SPDX-License-Identifier: GPL-2.0-only
"""The tool on Debian's own kernel, which lacks the series. The tests run as root in the guest."""

import os
import unittest
from pathlib import Path

import faulting
import harness
from privileged import DISKS, MAKE_FAULT, function

PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")

# make_fault's scenarios, with how many faults of each to take.
SCENARIOS = {"first-touch": 300, "copy-on-write": 200, "file-read": 12, "file-in-flight": 3,
             "swap-in": 30, "userfault": 5}

# Linux 5.10 takes no BPF programs of ours, and lacks the advice that prepares the other scenarios.
IS_OLD = os.uname().release.startswith("5.")
SCENARIOS = {"first-touch": 300} if IS_OLD else SCENARIOS


class Kernel(harness.TestCase):
    def test_it_is_debians_and_lacks_the_series(self):
        self.assertIn("Debian", os.uname().version)
        events = {path.name for path in Path("/sys/kernel/tracing/events/exceptions").iterdir()}
        self.assertIn("page_fault_user", events)
        self.assertNotIn("page_fault_exit", events)


class Faults(faulting.TestCase):
    def check_counts(self, *options, root):
        script = " && ".join(f"{MAKE_FAULT} {name} {count}" for name, count in SCENARIOS.items())
        report = self.faults("--call-graph=no", *options, "--", "sh", "-c", script, root=root,
                             env=DISKS)
        self.assertEqual((report["source"], report["lost"], report["unfinished"]),
                         ("software", 0, 0))
        counts = {name: self.row(report, "by_function", function(name))["faults"]
                  for name in SCENARIOS}
        self.assertEqual(counts, SCENARIOS)
        return report

    def test_a_user_gets_exact_counts_from_the_software_events(self):
        self.assertIsNone(self.check_counts(root=False)["kernel_mode"])

    def test_root_gets_them_in_kernel_mode_too(self):
        self.assertGreater(self.check_counts("--source=software", root=True)["kernel_mode"], 0)

    def test_kernel_stacks_have_names_although_the_kernel_is_relocated(self):
        report = self.faults("--source=software", "--", MAKE_FAULT, "kernel-read", 40, root=True)
        inside = [stack for stack in report["stacks"]
                  if {"ksys_read", function("kernel-read")} <= set(stack["frames"])]
        self.assertEqual(sum(stack["faults"] for stack in inside), 40, report["text"])

    @unittest.skipUnless(IS_OLD, "this kernel takes the BPF programs")
    def test_root_is_told_in_one_line_why_bpf_does_not_load(self):
        report = self.check_counts(root=True)
        self.assertRegex(report["notes"],
                         r"^faultline: using the software events: .*Linux 6.1.*\n$")

    def test_the_tracepoint_source_is_refused(self):
        for root in (False, True):
            refusal = self.faultline("faults", "--source=tracepoint", "--", "touch", "ran",
                                     root=root, status=1)
            self.assertIn("this kernel lacks the Faultline series", refusal.stderr)
            self.assertFalse((self.dir / "ran").exists())


class WholeSystem(harness.TestCase):
    RECORD = ("record", "-q", "-a", "-B", "-N", "-e", "page-faults", "-c", 1, "-o", "all.data",
              "--", MAKE_FAULT, "first-touch", 100)

    def test_root_records_every_cpu(self):
        self.faultline(*self.RECORD, root=True)
        text = self.faultline("script", "-i", "all.data", "-F", "comm,ip,sym", root=True).stdout
        samples = [(row[0], row[-1]) for row in map(str.split, text.splitlines())]
        self.assertEqual(samples.count(("make_fault", function("first-touch"))), 100)

    def test_a_user_is_told_what_that_takes(self):
        refusal = self.faultline(*self.RECORD, status=1).stderr
        self.assertIn("keeps users from watching whole CPUs", refusal)
        self.assertIn("sysctl kernel.perf_event_paranoid=0", refusal)


class ParanoidLevel3(faulting.TestCase):
    """Debian's kernels start at this level, which Linux itself does not have."""

    def setUp(self):
        super().setUp()
        self.addCleanup(PARANOID.write_text, PARANOID.read_text())
        PARANOID.write_text("3")

    def count(self, *flags, **options):
        report = self.faults("--call-graph=no", *flags, "--", MAKE_FAULT, "first-touch", 20,
                             **options)
        return self.row(report, "by_function", function("first-touch"))["faults"]

    def test_a_user_is_told_a_setting_that_works(self):
        for command in ("faults", "record", "stat"):
            refusal = self.faultline(command, "--", "true", status=1).stderr
            self.assertIn("perf_event_paranoid is 3, which keeps users from all perf events",
                          refusal)
            self.assertIn("sudo sysctl kernel.perf_event_paranoid=2", refusal)
            self.assertNotIn("CAP_PERFMON", refusal)
        PARANOID.write_text("2")
        self.assertEqual(self.count(), 20)

    def test_cap_perfmon_is_not_taken_for_enough(self):
        refusal = self.command("setpriv", "--reuid=65534", "--inh-caps=+perfmon",
                               "--ambient-caps=+perfmon", harness.FAULTLINE, "faults", "true",
                               root=True, status=1).stderr
        self.assertIn("perf_event_paranoid is 3", refusal)
        self.assertNotIn("namespace", refusal)

    def test_root_is_not_held_back(self):
        self.assertEqual(self.count("--source=software", root=True), 20)
