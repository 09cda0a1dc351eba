# SPDX-License-Identifier: GPL-2.0-only
"""Each tool records and both read, also when the recording ends badly."""

import re
import resource
import signal
import subprocess

import harness

FIELDS = ("-F", "comm,pid,tid,time,period,event,ip")


class ExchangeCase(harness.TestCase):
    def program(self):
        return harness.workload("inlined_spin.c")

    def read_with_both(self, *options, status=0):
        """Gives the text, which must be the same, with no complaint from perf."""
        theirs = self.perf("script", "-i", "perf.data", *options)
        ours = self.faultline("script", "-i", "perf.data", *options, status=status)
        self.assertEqual(theirs.stderr, "")
        self.assertEqual(ours.stdout.split("\n"), theirs.stdout.split("\n"))
        return ours.stdout

    def counted(self):
        stats = self.faultline("report", "--stats", "-i", "perf.data").stdout
        return int(re.search(r"SAMPLE events: +(\d+)", stats)[1])


class BothWays(ExchangeCase):
    def exchange(self, *options, pipe=False, expect=r" leaf\+0x"):
        for tool, extra in ((harness.FAULTLINE, ()), ("perf", ("--user-callchains",))):
            with self.subTest(tool=str(tool)), open(self.dir / "piped", "wb") as piped:
                self.command(tool, "record", "-q", "--no-bpf-event", *extra, "-F", "1000", "-o",
                             "-" if pipe else "perf.data", *options, self.program(), stdout=piped)
                if pipe:
                    (self.dir / "piped").rename(self.dir / "perf.data")
                self.read_with_both(*FIELDS, "-G", "--show-task-events", "--show-mmap-events")
                self.assertRegex(self.read_with_both("-S", "leaf", "--max-stack", "2"), expect)
                self.assertEqual(self.counted(), self.read_with_both("-G", "-F", "ip").count("\n"))
                self.assertEqual(self.perf("report", "--stdio", "-i", "perf.data").stderr, "")

    def test_flat(self):
        self.exchange("-e", "cpu-clock:u")

    def test_frame_pointers(self):
        self.exchange("-e", "cpu-clock:u", "-g", expect=r"\n\t +\w+ leaf\+0x")

    def test_dwarf(self):
        self.exchange("-e", "cpu-clock:u", "--call-graph", "dwarf",
                      expect=r"inner\S+ \(inlined\)\n.* middle.*\n.* leaf.*\n.* via.*\n.* main")

    def test_compressed(self):
        self.exchange("-e", "cpu-clock:u", "-z", "--call-graph", "dwarf")

    def test_pipe(self):
        self.exchange("-e", "cpu-clock:u,page-faults:u", "-g", pipe=True)

    def test_compressed_pipe(self):
        self.exchange("-e", "cpu-clock:u", "-z", pipe=True)

    def test_groups_and_build_ids(self):
        self.exchange("-e", "{cpu-clock,page-faults}:u")
        self.faultline("record", "-o", "perf.data", "-e", "{cpu-clock,page-faults}:u",
                       self.program())
        self.assertRegex(self.perf("evlist", "-g").stdout, r"^\{cpu-clock.*,page-faults.*\}\n")
        own = self.perf("buildid-list", "-i", self.program()).stdout.strip()
        self.assertIn(f"{own} {self.program()}\n", self.perf("buildid-list").stdout)
        self.read_with_both("--header-only")


class BadEnds(ExchangeCase):
    def start_recording(self, tool, *options):
        """The workload is started apart, so that it does not outlive the test."""
        workload = self.start(self.program(), 600_000)
        return self.start(tool, "record", "-e", "cpu-clock:u", "-o", "perf.data", *options,
                          "-p", workload.pid, stdout=subprocess.DEVNULL)

    def has_samples(self):
        return self.faultline("script", "-F", "ip", status=None).stdout.count("\n") > 100

    def test_a_killed_recorder_leaves_names_for_both_tools(self):
        for options in ((), ("-z",)):
            (self.dir / "perf.data").unlink(missing_ok=True)
            recorder = self.start_recording(harness.FAULTLINE, *options)
            self.wait_for(self.has_samples)
            recorder.kill()
            self.assertEqual(recorder.wait(), -signal.SIGKILL)
            self.assertGreater(self.read_with_both("-S", "leaf", status=3).count(" leaf+"), 50)

    def test_what_a_killed_perf_wrote_is_recovered(self):
        recorder = self.start_recording("perf", "--no-bpf-event", "-m", "2")
        self.wait_for(self.has_samples)
        recorder.kill()
        recorder.wait()
        result = self.faultline("script", status=3)
        self.assertGreater(result.stdout.count(" leaf+"), 50)
        self.assertIn("never finished", result.stderr)

    def test_a_size_limit_stops_the_recording_and_keeps_it(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

        result = self.faultline("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-N", "-o",
                                "perf.data", self.program(), 600_000, preexec_fn=limit, status=1)
        self.assertIn("cannot write perf.data: File too large", result.stderr)
        self.assertGreater(self.read_with_both(*FIELDS, "-G", status=3).count("\n"), 25)
