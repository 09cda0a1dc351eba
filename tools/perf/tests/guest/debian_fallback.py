# SPDX-License-Identifier: GPL-2.0-only
"""The tool on Debian's own kernel, which lacks the series. The tests run as root in the guest."""

import os
import shutil
from pathlib import Path

import faulting
import harness

MAKE_FAULT = shutil.which("make_fault")
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")

# make_fault's scenarios, with how many faults of each to take.
SCENARIOS = {"first-touch": 300, "copy-on-write": 200, "file-read": 12, "file-in-flight": 3,
             "swap-in": 30, "userfault": 5}


def function(scenario):
    return "fault_" + scenario.replace("-", "_")


class Kernel(harness.TestCase):
    def test_it_is_debians_and_lacks_the_series(self):
        self.assertIn("Debian", os.uname().version)
        events = {path.name for path in Path("/sys/kernel/tracing/events/exceptions").iterdir()}
        self.assertIn("page_fault_user", events)
        self.assertNotIn("page_fault_exit", events)


class Faults(faulting.TestCase):
    def check_counts(self, root):
        script = " && ".join(f"{MAKE_FAULT} {name} {count}" for name, count in SCENARIOS.items())
        report = self.faults("--call-graph=no", "--", "sh", "-c", script, root=root,
                             env={"PERF_FAULT_DIR": "/mnt/disk",
                                  "PERF_FAULT_SLOW_DISK": "/dev/slow"})
        self.assertEqual((report["source"], report["lost"], report["unfinished"]),
                         ("software", 0, 0))
        counts = {name: self.row(report, "by_function", function(name))["faults"]
                  for name in SCENARIOS}
        self.assertEqual(counts, SCENARIOS)
        return report

    def test_a_user_gets_exact_counts_from_the_software_events(self):
        self.assertIsNone(self.check_counts(root=False)["kernel_mode"])

    def test_root_gets_them_in_kernel_mode_too(self):
        self.assertGreater(self.check_counts(root=True)["kernel_mode"], 0)

    def test_kernel_stacks_have_names_although_the_kernel_is_relocated(self):
        report = self.faults("--", MAKE_FAULT, "kernel-read", 40, root=True)
        inside = [stack for stack in report["stacks"]
                  if {"ksys_read", function("kernel-read")} <= set(stack["frames"])]
        self.assertEqual(sum(stack["faults"] for stack in inside), 40, report["text"])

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

    def count(self, **options):
        report = self.faults("--call-graph=no", "--", MAKE_FAULT, "first-touch", 20, **options)
        return self.row(report, "by_function", function("first-touch"))["faults"]

    def test_a_user_is_told_a_setting_that_works(self):
        for command in ("faults", "record", "stat"):
            refusal = self.faultline(command, "--", "true", status=1).stderr
            self.assertIn("perf_event_paranoid is 3, which keeps users from all perf events",
                          refusal)
            self.assertIn("sudo sysctl kernel.perf_event_paranoid=2", refusal)
        PARANOID.write_text("2")
        self.assertEqual(self.count(), 20)

    def test_root_is_not_held_back(self):
        self.assertEqual(self.count(root=True), 20)
