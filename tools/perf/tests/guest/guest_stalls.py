# SPDX-License-Identifier: GPL-2.0-only
"""Time in direct reclaim, in compaction and throttled for I/O. They run as root in the guest."""

import os

import harness
import privileged
import stalling


def program():
    return harness.workload("compacting.c", "-O0")


class Stalls(privileged.TestCase):
    def assert_stalled(self, report, key, function):
        for fault in report["slowest"]:
            self.assertLessEqual(fault["reclaim_ns"] + fault["compaction_ns"], fault["duration_ns"])
        faults = [fault for fault in report["slowest"] if fault[key]]
        self.assertIn(function, [fault["function"] for fault in faults], report["text"])
        self.assertGreaterEqual(report[key], sum(fault[key] for fault in faults))

    def test_reclaim_at_a_cgroups_limit(self):
        script = (f"echo 0 > {self.cgroup('small', max='2M')}/cgroup.procs; "
                  f"SCALE=16 exec {stalling.program()} sweep")
        for source in ("tracepoint", "software"):
            report = self.faults(f"--source={source}", "--call-graph=no", "-o", "f.data", "--",
                                 "sh", "-c", script, root=True)
            self.assert_stalled(report, "reclaim_ns", "sweep")
            self.assertEqual(report["compaction_ns"], 0)
            self.assertRegex(report["text"], r"The faults spent \S+ .?s in direct reclaim\.")
        self.assertEqual(self.faults("-i", "f.data", root=True)["reclaim_ns"], report["reclaim_ns"])

    def test_compaction_for_huge_pages(self):
        # Otherwise the kernel's own thread may be first to compact.
        self.set_sysctl("/proc/sys/vm/compaction_proactiveness", "0")
        report = self.faults("--call-graph=no", "--top=100", "--", program(), root=True)
        self.assert_stalled(report, "compaction_ns", "stall")
        self.assertRegex(report["text"], r" stall at .*\n +of which .* in compaction\n")

    def test_throttling_for_swap_io_is_not_blamed_on_memory_high(self):
        cgroup, swap = self.cgroup("swapper"), os.stat("/dev/vdb").st_rdev
        disk = f"{os.major(swap)}:{os.minor(swap)}"
        (cgroup.parent / "cgroup.subtree_control").write_text("+io")
        (cgroup.parent / "io.cost.model").write_text(f"{disk} wbps=262144")
        (cgroup.parent / "io.cost.qos").write_text(
            f"{disk} enable=1 rlat=10000 wlat=10000 min=100 max=100")
        self.addCleanup((cgroup.parent / "io.cost.qos").write_text, f"{disk} enable=0")
        report = self.run_script(
            "exec " + privileged.inside(cgroup, f"{privileged.timed_stalls()} page_out 256"),
            "--call-graph=no")
        finding = report["findings"][0]
        self.assertEqual(finding["id"], "throttled", report["text"])
        self.assertIn("io.weight", finding["advice"])
        self.assertIn("share of a disk", finding["evidence"])
        self.assertNotIn("memory.high", finding["evidence"] + finding["advice"])
        self.assertGreater(finding["total_ns"], report["told"]["page_out"] / 2)

    def test_a_user_is_not_given_zeroes(self):
        report = self.faults("--source=software", "--call-graph=no", "true")
        self.assertEqual((report["reclaim_ns"], report["slowest"][0]["compaction_ns"]),
                         (None, None))
