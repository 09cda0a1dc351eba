# SPDX-License-Identifier: GPL-2.0-only
"""The findings that need root to arrange, from both sources. They run as root in the guest."""

import json
import shutil
import statistics
from collections import Counter
from pathlib import Path

import harness
import privileged
import stalling
from privileged import SIZE

SOURCES = ("tracepoint", "software")


class TestCase(privileged.TestCase):
    def run_from(self, source, script):
        return self.run_script(script, f"--source={source}", "--call-graph=no")

    def run_scenario(self, words, source="tracepoint"):
        return self.run_from(source, f"exec {stalling.program()} {words}")


class Shortage(TestCase):
    def assert_cured_by_a_higher_limit(self, scenario, expected, limit):
        small = self.cgroup("small", max=limit)
        script = f"echo 0 > {small}/cgroup.procs; exec {stalling.program()} {scenario}"
        for source in SOURCES:
            self.make_data(cold=True, path=self.data, size=stalling.SIZE // int(self.env["SCALE"]))
            self.leading(self.run_from(source, script), expected, "memory.max")
        (small / "memory.max").write_text("max")
        self.make_data(cold=True, path=self.data, size=stalling.SIZE // int(self.env["SCALE"]))
        self.assertEqual(stalling.faults_of(self.run_from("tracepoint", script), expected), 0)

    def test_thrashing(self):
        self.env["SCALE"] = "4"
        self.assert_cured_by_a_higher_limit("read_file_often", "thrashing", "4M")

    def test_a_file_that_is_dropped_at_will_is_not_thrashing(self):
        # This leaves the guest no reason to evict anything meanwhile.
        Path("/proc/sys/vm/drop_caches").write_text("1")
        for source in SOURCES:
            self.make_data(cold=True, path=self.data, size=SIZE)
            report = self.run_scenario("read_file_and_drop_it", source)
            self.assertEqual(stalling.faults_of(report, "thrashing"), 0, report["text"])
            self.assertGreater(stalling.faults_of(report, "cold-read"), SIZE >> 16)

    def test_first_reads_are_not_thrashing_while_others_are_evicted(self):
        """The program starts where the kernel has marked a page to read ahead from."""
        self.make_data(cold=True, path=self.data, size=SIZE)
        with open(self.data, "rb", buffering=0) as file:
            file.read(4096)
        elsewhere = f"{privileged.MAKE_FAULT} swap-in 200"
        report = self.run_from("tracepoint", f"{elsewhere}; exec {stalling.program()} read_file")
        self.assertEqual(stalling.faults_of(report, "thrashing"), 0, report["text"])
        self.assertGreater(stalling.faults_of(report, "cold-read"), SIZE >> 17)

    def test_swap(self):
        self.env["SCALE"] = "6"
        self.assert_cured_by_a_higher_limit("sweep", "swap", "5M")


class Memory(TestCase):
    def test_a_tmpfs_anywhere_is_shared_memory(self):
        self.env["DATA"] = str(self.mount("tmpfs") / "data")
        self.make_data(path=Path(self.env["DATA"]), size=SIZE)
        for source in SOURCES:
            report = self.run_scenario("map_again", source)
            self.assertGreater(stalling.faults_of(report, "shared-memory"), 40 * (SIZE >> 16))

    def test_reserved_huge_pages_cure_shared_memory(self):
        before = self.run_scenario("fill_memfd")
        self.set_sysctl("/proc/sys/vm/nr_hugepages", "2")
        after = self.run_scenario("fill_memfd cured")
        self.assertGreater(before["faults"] - after["faults"], 0.9 * SIZE / 4096)

    def test_a_known_release_makes_a_refault_whatever_is_held(self):
        self.env["SCALE"] = "4"
        report = self.run_scenario("give_back_once_beside_populated")
        self.assertEqual(stalling.faults_of(report, "refault"), 2048, report["text"])

    def test_a_buffer_that_realloc_moves_is_not_given_back(self):
        self.env["SCALE"] = "8"
        report = self.run_scenario("grow_by_realloc")
        self.assertLess(stalling.faults_of(report, "refault"), report["faults"] / 20)

    def test_a_refusal_in_the_kernel_is_no_signal(self):
        self.faultline("faults", "--json=all.json", shutil.which("make_fault"), "kernel-efault",
                       "50", root=True)
        report = json.loads((self.dir / "all.json").read_text())
        self.assertIn("refused", [row["name"] for row in report["by_cause"]])
        self.assertEqual(stalling.faults_of(report, "signals"), 0)

    def test_signals(self):
        report = self.run_scenario("trap_writes")
        self.assertFalse(self.leading(report, "signals", "more pages")["inferred"])
        self.assertEqual(stalling.faults_of(report, "signals"), 49 * 32)
        self.assertEqual(stalling.faults_of(self.run_scenario("trap_writes cured"), "signals"), 49)


class WithoutPrivilege(TestCase):
    def test_a_user_gets_the_lock_holder_the_populate_and_the_release(self):
        self.env["SCALE"] = "2"
        script = (f"{stalling.program()} contend; {privileged.timed_stalls()} populate 2000; "
                  f"SCALE=32 {stalling.program()} give_back")
        report = self.run_script(script, root=False)
        findings = {row["id"]: row for row in report["findings"]}
        self.assertIn("held it in mprotect(), from change_protection", findings["lock"]["evidence"])
        self.assertFalse(findings["lock"]["inferred"])
        self.assertAlmostEqual(findings["populate"]["total_ns"] / report["told"]["populate"], 1,
                               delta=0.2)
        self.assertEqual((report["releases"][0]["how"], report["releases"][0]["refaults"]),
                         ("madvise", 15 * 16))
        self.assertIn("give_back", report["releases"][0]["frames"])
        self.assertEqual(sum(row["total_ns"] for row in report["by_wait"]), report["total_ns"])


class Inference(TestCase):
    def causes(self, *options):
        """Gives the cause and the duration of the faults on each page, in order."""
        self.faultline("faults", "-n1000000", "--json=all.json", *options, root=True)
        faults = json.loads((self.dir / "all.json").read_text())["slowest"]
        by_page = {}
        for fault in sorted(faults, key=lambda fault: fault["start_ns"]):
            page = fault["tid"], int(fault["address"], 16) >> 12
            if fault["result"] in ("minor", "major"):
                by_page.setdefault(page, []).append((fault["cause"], fault["duration_ns"]))
        return by_page

    def test_inferred_causes_agree_with_the_kernels(self):
        """Two recorders watch the same run, each with its own source."""
        self.make_data(cold=True, path=self.data, size=SIZE)
        scenarios = ("read_file grow give_back read_first take_snapshots share_with_workers "
                     "fill_memfd copy_file flush_often await_handler")
        script = f"for name in {scenarios}; do {stalling.program()} $name; done"
        self.faultline("faults", "--source=tracepoint", "--call-graph=no", "-o", "exact.data", "--",
                       harness.FAULTLINE, "faults", "--source=software", "--call-graph=no",
                       "-o", "inferred.data", "--", "sh", "-c", script, env=self.env, root=True)
        exact, ns = self.causes("-i", "exact.data"), Counter()
        # No fault weighs more than its cause usually takes, since the host may stop a guest in any.
        every = [fault for faults in exact.values() for fault in faults]
        usual = {cause: statistics.median(duration for other, duration in every if other == cause)
                 for cause in {cause for cause, _ in every}}
        for page, faults in self.causes("-i", "inferred.data").items():
            if len(exact.get(page, ())) == len(faults):
                for (inferred, _), (cause, duration) in zip(faults, exact[page]):
                    ns[inferred, cause] += min(duration, usual[cause])
        total = sum(ns.values())
        unknown = sum(time for (inferred, _), time in ns.items() if inferred == "unknown")
        wrong = total - unknown - sum(time for (one, other), time in ns.items() if one == other)
        print(f"# wrong {wrong / total:.2%}, unknown {unknown / total:.2%}")
        self.assertGreater(len(ns), 6)
        self.assertLess(wrong, 0.01 * total, ns)
        self.assertLess(unknown, 0.15 * total, ns)
