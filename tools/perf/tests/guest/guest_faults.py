# SPDX-License-Identifier: GPL-2.0-only
"""`faults` and `trace` on the patched kernel. They run as root in the guest."""

import shutil
import subprocess

import faulting
import harness

CAUSES = ("refused", "userfault", "swap-in", "file-read", "numa", "copy-on-write", "huge-page",
          "file-cached", "first-touch", "other")


def make_fault(scenario, count):
    return ["--", shutil.which("make_fault"), scenario, count]


def function(scenario):
    return "fault_" + scenario.replace("-", "_")


class Tracepoints(faulting.TestCase):
    def test_each_cause_is_named(self):
        script = "".join(f"{shutil.which('make_fault')} {cause} 6 && " for cause in CAUSES)
        report = self.faults("--call-graph=no", "--", "sh", "-c", script + "true", root=True,
                             env={"PERF_FAULT_DIR": "/mnt/disk"})
        self.assertEqual((report["source"], report["lost"], report["unfinished"]),
                         ("tracepoint", 0, 0))
        for cause in CAUSES:
            self.assert_function(report, function(cause), 6, cause)
        self.assertEqual({row["name"] for row in report["by_cause"]}, set(CAUSES))

    def test_kernel_mode_faults_inside_read(self):
        report = self.faults(*make_fault("kernel-read", 40), root=True)
        inside = [stack for stack in report["stacks"]
                  if "ksys_read" in stack["frames"] and function("kernel-read") in stack["frames"]]
        self.assertEqual(sum(stack["faults"] for stack in inside), 40, report["text"])
        self.assertGreaterEqual(report["kernel_mode"], 40)
        self.assertIn("Source: tracepoints, user and kernel mode.", report["text"])

    def test_a_user_gets_the_tracepoints_and_the_kernels_threshold(self):
        report = self.faults("--duration=4", "-o", "f.data", *make_fault("userfault", 10))
        self.assertEqual((report["source"], report["kernel_mode"]), ("tracepoint", None))
        self.assert_function(report, function("userfault"), 10, "userfault")
        waits = [fault for fault in report["slowest"] if fault["cause"] == "userfault"]
        waited = {row["name"]: row["total_ns"] for row in report["by_wait"]}
        self.assertGreater(waited["userfault"] + waited.get("preempted", 0),
                           sum(fault["duration_ns"] for fault in waits) / 2)
        own = int(report["text"].split("elapsed_ns=")[1].split()[0])
        self.assertLess(sum(fault["duration_ns"] for fault in waits), own)
        self.assertGreater(report["below_threshold"], 10)

        # The quick ones never left the kernel.
        saved = self.faults("-i", "f.data")
        self.assertEqual((saved["faults"], saved["threshold_ns"]), (report["faults"], 4_000_000))
        lines = self.perf("script", "-i", "f.data", "-G", "-F", "event,trace").stdout
        self.assertEqual(lines.count("cause=userfault"), 10)

    def test_the_software_events_of_this_kernel(self):
        """Linux 6.12 gives both samples of a fault's end the ID of the first."""
        report = self.faults("--source=software", *make_fault("first-touch", 200))
        self.assertEqual((report["source"], report["lost"], report["unfinished"]),
                         ("software", 0, 0))
        self.assert_function(report, function("first-touch"), 200, "first-touch")
        stacks = [stack for stack in report["stacks"]
                  if stack["frames"][0] == function("first-touch")]
        self.assertGreater(sum(stack["faults"] for stack in stacks), 100)
        self.assertTrue(all("main" in stack["frames"] for stack in stacks))

    def test_named_memory(self):
        for source in ("tracepoint", "software"):
            tool = self.stepping(harness.FAULTLINE, "faults", "--call-graph=no", "--json=out.json",
                                 f"--source={source}", "--", faulting.program(), "named", 400)
            start = self.expect(tool, "touched")["named"]
            report = self.results(self.finish(tool))
            row = self.row(report, "by_mapping", f"[anon:my cache] {start:#x} 1.56M")
            self.assertEqual(row["faults"], 400)

    def test_the_whole_system(self):
        other = self.start("sh", "-c", f"read go; exec {shutil.which('make_fault')} first-touch 50",
                           stdin=subprocess.PIPE)
        tool = self.stepping(harness.FAULTLINE, "faults", "-a", "--call-graph=no",
                             "--json=out.json", "--", "sh", "-c", "echo ready=1; read go; true",
                             root=True)
        self.expect(tool, "ready")
        self.finish(other)
        self.assert_function(self.results(self.finish(tool)), function("first-touch"), 50,
                             "first-touch")

    def test_trace_shows_how_a_fault_failed(self):
        result = self.faultline("trace", "-F", "all", "--no-syscalls", *make_fault("refused", 5))
        lines = [line for line in self.trace_lines(result.stderr)
                 if line["function"] == function("refused")]
        self.assertEqual([line["failure"] for line in lines], ["sigsegv"] * 5)
