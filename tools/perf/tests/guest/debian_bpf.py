# SPDX-License-Identifier: GPL-2.0-only
"""The BPF source on Debian's own kernel. The tests run as root in the guest.

Attaching takes seconds under emulation, so each test does as much as it can in one run.
"""

import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import harness
import privileged
import stalling
from privileged import MAKE_FAULT, function, inside, timed_stalls

EITHER = {"minor", "major"}

# These are the causes and the results that the series gives each scenario of make_fault.
SCENARIOS = {
    "refused": ("refused", {"sigsegv"}), "refused-early": ("refused", {"sigsegv"}),
    "sigbus": ("refused", {"sigbus"}), "userfault": ("userfault", EITHER),
    "userfault-wp": ("userfault", EITHER), "interrupted": ("userfault", {"interrupted"}),
    "swap-in": ("swap-in", EITHER), "swap-cached": ("swap-in", EITHER),
    "swap-shmem": ("swap-in", EITHER), "file-read": ("file-read", {"major"}),
    "file-read-write": ("file-read", {"major"}), "file-in-flight": ("file-read", EITHER),
    "numa": ("numa", {"minor"}), "numa-huge": ("numa", {"minor"}),
    **{name: ("copy-on-write", {"minor"})
       for name in ("copy-on-write", "cow-reuse", "cow-zero", "cow-file", "cow-huge",
                    "cow-hugetlb")},
    **{name: ("huge-page", {"minor"}) for name in ("huge-page", "huge-shmem", "hugetlb")},
    **{name: ("file-cached", {"minor"}) for name in ("file-cached", "file-shared", "shmem-cached")},
    **{name: ("first-touch", {"minor"}) for name in ("first-touch", "zero-page", "shmem-new")},
    "other": ("other", {"minor"}),
}
KERNEL_SCENARIOS = {"kernel-read": ("first-touch", {"minor"}),
                    "kernel-efault": ("refused", {"fixup"})}


def totals(rows):
    return Counter({row["name"]: row["total_ns"] for row in rows})


def programs_loaded():
    """A program has a symbol for as long as it is loaded."""
    return Path("/proc/kallsyms").read_text().count("_begin_in_user\t[bpf]")


class TestCase(privileged.TestCase):
    def setUp(self):
        super().setUp()
        # NUMA hints would come at any time, in the middle of what a test counts.
        self.set_sysctl("/proc/sys/kernel/numa_balancing", "0")

    def results(self, result):
        report = super().results(result)
        self.assertEqual(report["source"], "bpf", result.stderr)
        self.assertEqual(sum(totals(report["by_wait"]).values()), report["total_ns"])
        self.assertNotIn("has no hook", report["text"])
        return report

    def stores(self, report):
        return self.row(report, "by_function", "store")["faults"]


class Faults(TestCase):
    def test_each_scenario_is_seen_as_the_series_sees_it(self):
        expected = {**SCENARIOS, **KERNEL_SCENARIOS}
        self.set_sysctl("/proc/sys/kernel/numa_balancing", "1")
        script = " && ".join(f"{MAKE_FAULT} {name} 3" for name in expected)
        report = self.run_script(script, "--all-stacks", "-n1000000")
        self.assertEqual((report["lost"], report["unfinished"]), (0, 0))
        found = defaultdict(list)
        for fault in report["slowest"]:
            for name in expected:
                if function(name) in fault["frames"][:1 if name in SCENARIOS else None] and (
                        (fault["mode"] == "user") == (name in SCENARIOS)):
                    found[name].append(fault)
        for name, (cause, results) in expected.items():
            with self.subTest(name):
                self.assertEqual([fault["cause"] for fault in found[name]], [cause] * 3)
                self.assertLessEqual({fault["result"] for fault in found[name]}, results)

    def test_a_slow_disk_is_io_and_quick_faults_stay_in_the_kernel(self):
        script = f"{MAKE_FAULT} first-touch 3000 >/dev/null; {MAKE_FAULT} file-in-flight 6"
        report = self.run_script(script, "--duration=20", "-o", "f.data")
        own = int(report["text"].split("elapsed_ns=")[1].split()[0])
        waits = self.faultline("report", "--faults", "-i", "f.data", "-s", "sym,wait", "-t", ",",
                               root=True).stdout
        self.assertRegex(waits, r"fault_file_in_flight *,io")
        row = self.row(report, "by_function", function("file-in-flight"))
        self.assertAlmostEqual(row["total_ns"] / own, 1, delta=0.2)
        self.assertGreater(totals(report["by_wait"])["io"], 0.8 * row["total_ns"])
        self.assertGreater(report["below_threshold"], 2900)
        self.assertLess(self.perf("script", "-i", "f.data", "-G", "-F", "event",
                                  root=True).stdout.count("bpf-output"), 100)

    def test_a_recording_serves_every_command(self):
        self.mount("cgroup2")
        live = self.faults("-o", "f.data", "--", stalling.program(), "give_back", root=True)
        saved = self.faults("-i", "f.data", root=True)
        for key in "faults", "total_ns", "findings", "by_wait", "releases", "stacks":
            self.assertEqual(live[key], saved[key])
        self.assertFalse(self.leading(live, "refault", "MADV_FREE")["inferred"])
        release = live["releases"][0]
        self.assertEqual((release["how"], release["bytes"], release["refaults"]),
                         ("madvise", stalling.SIZE, 15 * 512))
        self.assertIn("give_back", release["frames"])
        for words, text in (("trace -F all --no-syscalls -i f.data", "write_pages"),
                            ("export --format folded -i f.data", "give_back;write_pages"),
                            ("diff -s cause f.data f.data", "first-touch"),
                            ("report --faults -s cgroup -i f.data", " /")):
            result = self.faultline(*words.split(), root=True)
            self.assertIn(text, result.stdout + result.stderr, words)
        self.assertIn("bpf-output", self.perf("report", "-i", "f.data", "--stdio",
                                              root=True).stdout)


class Waits(TestCase):
    def test_the_holder_of_the_lock_is_named(self):
        self.env["SCALE"] = "1"
        report = self.run_script(f"exec {stalling.program()} contend")
        finding = self.leading(report, "lock", "mprotect")
        self.assertIn("held it in mprotect(), from change_protection", finding["evidence"])
        holder = report["lock_holders"][0]
        self.assertIn("change_protection", holder["frames"])
        self.assertGreater(holder["total_ns"], 0.5 * totals(report["by_wait"])["lock"])
        holders = [fault["lock_holder"] for fault in report["slowest"] if fault["lock_holder"]]
        self.assertIn((holder["tid"], "mprotect"),
                      [(each["tid"], each["call"]) for each in holders])

    def test_the_parts_of_a_recording_add_up(self):
        script = f"{timed_stalls()} populate 2000; {timed_stalls()} snapshot 200; true"
        live = self.faults("-o", "perf.data", "--", "sh", "-c", script, root=True)
        (self.dir / "perf.data").chmod(0o644)
        (self.dir / "out.json").unlink()
        # The parts are read by a user, for whom the kernel's functions have no names.
        whole = self.faults("-i", "perf.data")
        self.assertEqual(whole["total_ns"], live["total_ns"])
        self.assertEqual(set(totals(whole["other_stalls"])), {"populate", "fork"})
        self.assert_parts_add_up(whole, "perf.data", "--time", ("0%-40%", "40%-100%"))
        self.assert_parts_add_up(whole, "perf.data", "--comms", ("sh", "timed_stalls"))

    def test_thrashing_names_the_cgroup_at_its_limit(self):
        self.env["SCALE"] = "4"
        self.make_data(cold=True, path=self.data, size=stalling.SIZE // 4)
        outer = self.cgroup("outer", max="4M")
        command = f"{stalling.program()} read_file_often"
        report = self.run_script("exec " + inside(self.cgroup("outer/inner"), command))
        self.assertIn(f"The cgroup /{outer.name} is at its limit.",
                      self.leading(report, "thrashing", "memory.max")["evidence"])
        self.assertEqual(report["by_cgroup"][0]["name"], "/outer/inner")
        self.assertGreater(report["reclaim_ns"], 0)

    def test_stalls_outside_faults_match_the_programs_own_clock(self):
        high = self.cgroup("high", high="1M", swap_max="0")
        report = self.run_script(f"{timed_stalls()} populate 20000; {timed_stalls()} snapshot 2000;"
                                 + inside(high, f"{timed_stalls()} outgrow 5000"))
        stalls = totals(report["other_stalls"])
        for stall, scenario, code in (("populate", "populate", "map"),
                                      ("fork", "snapshot", "snapshot"),
                                      ("throttled", "outgrow", "store")):
            with self.subTest(stall):
                self.assertAlmostEqual(stalls[stall] / report["told"][scenario], 1, delta=0.2)
                self.assertIn(f"from {code} ", next(
                    row["evidence"] for row in report["findings"] if row["id"] == stall))
        self.assertNotEqual(report["findings"][0]["id"], "incomplete")


class Targets(TestCase):
    def setUp(self):
        super().setUp()
        self.bystander = self.start(timed_stalls(), "trickle", 10**6)

    def watch(self, *target):
        tool = self.stepping(harness.FAULTLINE, "faults", "--json=out.json", *target, "--", "sh",
                             "-c", "echo attached=1; read _; true", root=True)
        self.expect(tool, "attached")
        return tool

    def pool(self, count, *before):
        pool = self.stepping(*before, timed_stalls(), "pool", count, root=True)
        self.expect(pool, "ready")
        return pool

    def release(self, pool, count, tool):
        os.write(pool.stdin.fileno(), b"x" * count)
        self.finish(pool)
        return self.results(self.finish(tool))

    def test_a_process_with_its_new_threads_and_children(self):
        pool = self.pool(200)
        tool = self.watch("-p", pool.pid)
        self.assertLess(privileged.descriptors(tool), 200)
        self.assertEqual(self.stores(self.release(pool, 200, tool)), 3 * 200 + 2)

    def test_a_cgroup(self):
        cgroup = self.cgroup("chosen")
        pool = self.pool(5, "sh", "-c", f'echo 0 > {cgroup}/cgroup.procs; exec "$@"', "-")
        report = self.release(pool, 5, self.watch("-G", "chosen"))
        self.assertEqual(self.stores(report), 3 * 5 + 2)
        self.assertEqual([row["name"] for row in report["by_cgroup"]], ["/chosen"])

    def test_one_thread_from_inside_a_pid_namespace(self):
        script = f"""mkfifo go ready; exec 3<>go
            {timed_stalls()} pool 4 <go >ready & exec 4<ready; read _ <&4
            "$0" faults --json=out.json -t $(ls /proc/$!/task | sort -n | tail -1) -- \
                sh -c 'printf xxxx >go; cat <ready'"""
        report = self.results(self.command("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                                           script, harness.FAULTLINE, root=True))
        self.assertEqual(self.stores(report), 3)
        self.assertLess(report["by_process"][0]["pid"], 20)

    def test_nothing_stays_after_a_kill(self):
        self.wait_for(lambda: programs_loaded() == 0)
        tool = self.start(harness.FAULTLINE, "trace", "-F", "all", "--no-syscalls", "-a", root=True,
                          stderr=subprocess.STDOUT)
        while "[store+" not in tool.stdout.readline():
            self.assertIsNone(tool.poll())
        self.assertGreater(programs_loaded(), 0)
        tool.kill()
        self.wait_for(lambda: programs_loaded() == 0)


class Refusals(privileged.TestCase):
    def test_a_user_is_told_what_it_takes(self):
        refusal = self.faultline("faults", "--source=bpf", "true", status=1).stderr
        self.assertIn("It takes root, or CAP_BPF and CAP_PERFMON", refusal)
        self.assertRegex(self.faultline("doctor").stdout, r"no +BPF")
        self.assertRegex(self.faultline("doctor", root=True).stdout, r"yes +BPF")

    def test_the_software_events_stand_in_where_it_does_not_load(self):
        report = self.results(self.command("unshare", "--map-root-user", harness.FAULTLINE,
                                           "faults", "--json=out.json", "true"))
        self.assertEqual(report["source"], "software")
        self.assertRegex(report["notes"], r"^faultline: using the software events: .*BPF.*\n$")


class Sampling(TestCase):
    def test_record_and_stat_keep_to_a_cgroup(self):
        cgroup = self.cgroup("chosen")
        script = f"{timed_stalls()} storm 5000; " + inside(cgroup, f"{timed_stalls()} storm 1000")
        command = ("-e", "page-faults", "-G", "chosen", "--", "sh", "-c", script)
        counted = self.faultline("stat", "-x,", *command, root=True).stderr
        self.assertIn(int(counted.split(",")[0]), range(1000, 1200))
        self.faultline("record", "-c1", "-B", "-N", "--all-cgroups", *command, root=True)
        rows = self.faultline("report", "-n", "-s", "cgroup,sym", "-t,", root=True).stdout
        self.assertRegex(rows, r", *1000 *,/chosen *,.*store")
