# SPDX-License-Identifier: GPL-2.0-only
"""record, stat and list where they need root, tracefs or the series."""

import re
import shutil
from pathlib import Path

import harness
import watching

EXIT = "exceptions:page_fault_exit"
TIME = "exceptions:page_fault_time"
MAKE_FAULT = shutil.copy(shutil.which("make_fault"), harness.STAGE)
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


class TestCase(watching.TestCase):
    def record(self, tool, *arguments, root=True):
        """Gives the range of addresses in which make_fault took its faults."""
        result = getattr(self, tool)("record", "-o", "perf.data", "-B", "-N", "--no-bpf-event",
                                     *arguments, root=root)
        start, end = re.search(r"start=(\w+) end=(\w+)", result.stdout).groups()
        return range(int(start, 16), int(end, 16))

    def faults(self, tool, arena, root=True):
        """The fields of the faults within the arena."""
        faults = [dict(word.split("=") for word in words)
                  for words in self.samples("trace:trace", "-f", tool=tool, root=root)]
        return [fault for fault in faults if int(fault["address"], 16) in arena]

    def counts(self, *arguments, tool="faultline", root=True):
        result = getattr(self, tool)("stat", "-x,", *arguments, root=root)
        return [line.split(",") for line in result.stderr.splitlines()]


class BothTools(TestCase):
    def exchange(self, *arguments):
        """Each tool records, and both must read the same from each file."""
        for writer in ("faultline", "perf"):
            arena = self.record(writer, "-e", *arguments)
            ours, theirs = (self.faults(reader, arena) for reader in ("faultline", "perf"))
            self.assertEqual(ours, theirs)
            yield ours

    def test_modes(self):
        for event, scenario, accesses in ((EXIT, "first-touch", ["user-write"] * 30),
                                          (EXIT + ":u", "first-touch", ["user-write"] * 30),
                                          (EXIT + ":u", "kernel-read", []),
                                          (EXIT + ":k", "first-touch", []),
                                          (EXIT + ":k", "kernel-read", ["kernel-write"] * 30)):
            for faults in self.exchange(event, MAKE_FAULT, scenario, 30):
                self.assertEqual([fault["access"] for fault in faults], accesses)

    def test_a_filter_keeps_the_slow_faults(self):
        slow = (EXIT, "--filter", "duration > 1000000", MAKE_FAULT)
        for faults in self.exchange(*slow, "userfault", 10):
            self.assertEqual([fault["cause"] for fault in faults], ["userfault"] * 10)
        for faults in self.exchange(*slow, "first-touch", 300):
            self.assertLess(len(faults), 150)
            self.assertTrue(all(int(fault["duration"]) > 1000000 for fault in faults))


class Tracepoints(TestCase):
    def test_a_user_gets_the_kernels_format_without_tracefs(self):
        def essence(text):
            """The layout, the format string, and the names of values."""
            layout, printing = text.split("print fmt: ")
            return layout, re.findall(r'"[^"]*"|REC->\w+', printing)

        arena = self.record("faultline", "-e", "exceptions:page_fault_*", MAKE_FAULT,
                            "copy-on-write", 20, root=False)
        causes = [fault.get("cause") for fault in self.faults("perf", arena, root=False)]
        self.assertEqual(causes.count("copy-on-write"), 2 * 20)
        data = (self.dir / "perf.data").read_text(encoding="latin-1")
        for name in ("page_fault_entry", "page_fault_exit", "page_fault_time"):
            ours = re.search(rf"(?s)name: {name}\n.*?print fmt: .*?\n", data)[0]
            theirs = Path(f"/sys/kernel/tracing/events/exceptions/{name}/format").read_text()
            self.assertEqual(essence(ours), essence(theirs))

    def test_periods(self):
        pinned = ("taskset", "-c", 0, MAKE_FAULT)
        arena = self.record("faultline", "-e", EXIT, "-c", 10, *pinned, "first-touch", 500)
        self.assertEqual(len(self.faults("perf", arena)), 50)

        self.record("faultline", "-e", TIME, *pinned, "userfault", 10)
        samples = self.samples("trace:period,trace", "-f", root=True)
        for period, *words in samples:
            self.assertIn(f"duration={period}", words)
        self.assertGreater(len(samples), 10)

    def test_a_count_of_nanoseconds_samples_by_time(self):
        """Beside every fault's duration, one sample for each 3 ms of them."""
        self.record("faultline", "-e", f"{EXIT},{TIME}/period=3000000/", "-i", "-c", 1,
                    "taskset", "-c", 0, MAKE_FAULT, "userfault", 20)
        samples = self.samples("trace:event,trace", "-f", root=True)
        total = sum(int(words[4].removeprefix("duration=")) for words in samples
                    if words[0] == EXIT + ":")
        self.assertAlmostEqual(sum(words[0] == TIME + ":" for words in samples), total / 3e6,
                               delta=3)

    def test_stat_shows_the_share_of_fault_time(self):
        fault_time, elapsed = self.counts("-e", f"{TIME},duration_time", MAKE_FAULT, "userfault",
                                          10, root=False)
        self.assertGreater(int(fault_time[0]), 10e6)
        self.assertEqual((fault_time[1], fault_time[6]), ("ns", "of time elapsed"))
        self.assertAlmostEqual(float(fault_time[5]), 100 * int(fault_time[0]) / int(elapsed[0]),
                               delta=0.01)

    def test_globs_and_list_agree_with_perf(self):
        for arguments in (("stat", "-x,", "-e", "exc*:page_fault_[ek]*", "true"),
                          ("list", "exceptions:*")):
            ours, theirs = (sorted(re.findall(r"exceptions:\w+", result.stdout + result.stderr))
                            for result in (self.faultline(*arguments, root=True),
                                           self.perf(*arguments, root=True)))
            self.assertEqual(ours, theirs)
            self.assertIn(EXIT, ours)

    def test_a_bad_filter_lists_the_fields(self):
        self.assertIn("address, ip, access, retries, duration",
                      self.refusal("record", "-e", EXIT, "--filter", "latency > 1", "true"))


class WholeSystem(TestCase):
    def test_all_cpus_or_some(self):
        for flags, expected in ((("-a",), 40), (("-C", 1), 40), (("-C", 0), 0)):
            arena = self.record("faultline", *flags, "-e", EXIT, "--exclude-perf",
                                "taskset", "-c", 1, MAKE_FAULT, "first-touch", 40)
            self.assertEqual(len(self.faults("perf", arena)), expected)

    def test_the_kernel_and_running_tasks_have_names(self):
        self.faultline("record", "-a", "-g", "-N", "sleep", 0.3, root=True)
        text = self.perf("script", "-f", "-F", "comm,ip,sym,dso", "--show-task-events",
                         root=True).stdout
        self.assertRegex(text, r"do_idle \(\[kernel.kallsyms\]\)")
        self.assertIn("PERF_RECORD_COMM: kthreadd:2/2", text)

    def test_stat_shows_cpus_apart(self):
        command = ("-aA", "-e", EXIT, "--filter", "cause == 1", "taskset", "-c", 1, MAKE_FAULT,
                   "userfault", 7)
        ours, theirs = ([row[:4] for row in self.counts(*command, tool=tool)]
                        for tool in ("faultline", "perf"))
        self.assertEqual(ours, theirs)
        self.assertEqual(ours[1][:2], ["CPU1", "7"])


class Hotplug(TestCase):
    SWITCH = Path("/sys/devices/system/cpu/cpu1/online")
    OFF, ON = f"echo 0 >{SWITCH}", f"echo 1 >{SWITCH}"
    UNTIL_NOTED = "until grep -q 'came online' notes; do sleep 0.1; done"
    WORK = f"taskset -c 1 {watching.counted()} now 40"

    def watch(self, tool, flags, *steps):
        """Gives how many of the 40 writes on CPU 1 were seen, and what was said of that CPU."""
        self.addCleanup(self.SWITCH.write_text, "1")
        own = ("-x,", "-o", "counts") if tool == "stat" else ("-N", "-c", 1)
        self.command("sh", "-c", '"$@" 2>notes', "sh", harness.FAULTLINE, tool, *own, *flags, "-e",
                     watching.WRITES, "sh", "-ec", "; ".join(steps), root=True)
        notes = re.findall(r"CPU 1 came online, and (is watched|what it has run)",
                           (self.dir / "notes").read_text())
        if tool == "stat":
            return int((self.dir / "counts").read_text().splitlines()[-1].split(",")[0]), notes
        script = self.faultline("script", "-F", "event,ip", root=True)
        self.assertEqual(script.stderr, "")
        return sum("mem:" in line for line in script.stdout.splitlines()), notes

    def check(self, starts_online, cases):
        for tool, flags, expected in cases:
            with self.subTest(tool=tool, flags=flags):
                self.SWITCH.write_text(str(int(starts_online)))
                wait = (self.UNTIL_NOTED,) if expected[1] else ()
                self.assertEqual(self.watch(tool, flags, self.OFF, self.ON, *wait, self.WORK),
                                 expected)

    def test_a_cpu_that_comes_online_is_watched(self):
        noted = (40, ["is watched"])
        self.check(False, (("record", (), (40, [])), ("record", ("-a",), noted),
                           ("record", ("-a", "-e", "major-faults"), noted),
                           ("record", ("-C", 0), (0, [])), ("stat", (), (40, [])),
                           ("stat", ("-a",), noted)))

    def test_a_cpu_that_comes_back_is_watched(self):
        noted = (40, ["is watched"])
        self.check(True, (("record", (), (40, [])), ("record", ("-C", 1), noted),
                          ("stat", (), (40, [])), ("stat", ("-a",), noted)))

    def test_what_a_cpu_counted_before_it_left_is_kept(self):
        steps = (self.WORK, self.OFF, self.ON, self.UNTIL_NOTED, self.WORK)
        for tool in ("record", "stat"):
            self.assertEqual(self.watch(tool, ("-a",), *steps), (80, ["is watched"]), tool)

    def test_a_cpu_that_stays_offline_loses_nothing(self):
        for tool in ("record", "stat"):
            self.SWITCH.write_text("1")
            self.assertEqual(self.watch(tool, ("-a",), self.WORK, self.OFF), (40, []), tool)


class Permissions(TestCase):
    def test_root_raises_even_the_hard_limit_on_descriptors(self):
        events = ",".join(["cs"] * 40)
        script = f"ulimit -n 20; exec {harness.FAULTLINE} stat -x, -e {events} sh -c 'ulimit -Hn'"
        result = self.command("sh", "-c", script, root=True)
        self.assertEqual((result.stdout, result.stderr.count(",cs,")), ("20\n", 40))
        self.assertIn("ulimit -Hn", self.command("sh", "-c", script, status=1).stderr)

    def test_users_are_told_what_keeps_them_out(self):
        self.assertIn("paranoid=0", self.refusal("stat", "-a", "true"))
        self.assertIn("closed to this user", self.refusal("stat", "-e", "sched:*", "true"))
        self.addCleanup(PARANOID.write_text, PARANOID.read_text())
        PARANOID.write_text("3")
        self.assertRegex(self.refusal("record", "true"), "paranoid is 3.*\n.*paranoid=2")
