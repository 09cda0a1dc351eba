# SPDX-License-Identifier: GPL-2.0-only
"""record without privilege. perf reads each file, and is the oracle for what the flags mean."""

import os
import re
import resource
import shutil
import signal

import harness
import watching
from watching import WRITES, counted

FAULTS = ("record", "-e", "page-faults")


class Samples(watching.TestCase):
    def test_every_fault_is_kept_by_default(self):
        result = self.faultline(*FAULTS, counted(), "now", 3000)
        self.assertEqual(self.touches(), 3000)
        self.assertRegex(result.stderr, r"Captured and wrote \d\.\d{3} MB perf.data "
                         rf"\({len(self.samples('ip'))} samples\) \]\n$")

    def test_a_count_gives_one_sample_in_so_many(self):
        """On one CPU, since each has a count of its own."""
        cpu = min(os.sched_getaffinity(0))
        for flags in (("-e", "page-faults", "-c", 10), ("-e", "page-faults", "-c", 10, "-P"),
                      ("-e", "page-faults/period=10/", "-F", 99)):
            self.faultline("record", *flags, counted(), "now", 3000,
                           preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
            self.assertEqual(self.touches(), 300)
            self.assertEqual({period for period, in self.samples("period")}, {"10"})

    def test_the_default_event_falls_back_with_a_note(self):
        result = self.faultline("record", counted(), "spin", 50)
        event = self.perf("evlist").stdout.strip()
        self.assertIn(event, ("cycles:u", "cpu-clock:u"))
        self.assertEqual("using cpu-clock" in result.stderr, event == "cpu-clock:u")
        self.assertIn("user mode only", result.stderr)
        self.assertIn("spin", [symbol for _, symbol in self.samples("ip,sym")])
        self.assertEqual(self.faultline("record", "-q", "true").stderr, "")

    def test_both_kinds_of_stack_need_no_privilege(self):
        bare = harness.workload("counted.c", "-O1", "-fomit-frame-pointer", "-pthread")
        framed = harness.workload("counted.c", "-O0", "-pthread")
        for program, flags in ((framed, ("-g",)), (bare, ("--call-graph", "dwarf,1024", "-g"))):
            for event in ("page-faults", "page-faults:u"):
                self.faultline("record", "-e", event, *flags, program, "now", 20)
                text = self.perf("script", "-F", "ip,sym", "--no-inline").stdout
                self.assertEqual(len(re.findall(r"touch\s+\w+ make_events\s+\w+ main\n", text)), 20)

    def test_breakpoints_and_data_addresses(self):
        self.faultline("record", "-d", "-e", WRITES, counted(), "now", 25)
        self.assertEqual(self.samples("addr"), [["10000000"]] * 25)

    def test_a_leader_samples_for_its_group(self):
        self.faultline("record", "-e", f"{{{WRITES},minor-faults}}:uS", counted(), "now", 400)
        totals = {}
        for period, event in self.samples("period,event"):
            totals[event] = totals.get(event, 0) + int(period)
        self.assertEqual(totals[WRITES + ":"], 400)
        self.assertGreater(totals["minor-faults:"], 0)
        self.assertEqual(self.perf("evlist", "-g").stdout, f"{{{WRITES},minor-faults}}\n")

    def test_children_are_followed_unless_told_not_to(self):
        for flags, expected in (((), 50), (("-i",), 0)):
            self.faultline(*FAULTS, *flags, counted(), "forks", 50)
            self.assertEqual(self.touches(), expected)

    def test_a_delay_drops_samples_but_keeps_mappings(self):
        self.faultline(*FAULTS, "-D", 600000, counted(), "now", 5)
        self.assertEqual(self.touches(), 0)
        self.assertIn(str(counted()), self.perf("script", "--show-mmap-events").stdout)

    def test_the_clock_and_context_switches(self):
        self.faultline(*FAULTS, "-k", "realtime", "--switch-events", "sleep", 0.05)
        written = (self.dir / "perf.data").stat().st_mtime
        self.assertAlmostEqual(float(self.samples("time")[0][0][:-1]), written, delta=600)
        self.assertIn("PERF_RECORD_SWITCH OUT", self.perf("script", "--show-switch-events").stdout)


class Attrs(watching.TestCase):
    """The recorder's own affairs, such as how it is woken, are left out of the comparison."""

    OWN = ("read_format", "watermark", "{ wakeup_events", "ksymbol", "build_id", "bpf_event")
    OPTIONAL_FIELDS = ("ID", "IDENTIFIER")

    def attrs(self, tool, arguments):
        clock = ("-k", "mono") if tool == self.perf and "-k" not in arguments else ()
        tool("record", "-o", "perf.data", "--no-bpf-event", *clock, *arguments, "true")
        attrs = []
        for line in self.perf("evlist", "-v").stdout.splitlines():
            attr = dict(re.findall(r"(\{[^}]*\}|\w+): ([\w|]+)(?:, |$)", line.split(": ", 1)[1]))
            attr["sample_type"] = set(attr["sample_type"].split("|")) - set(self.OPTIONAL_FIELDS)
            attrs.append({key: attr[key] for key in attr if not key.startswith(self.OWN)})
        return attrs

    def test_they_are_what_perf_opens(self):
        for arguments in ("-e cpu-clock", "-e cs --all-user",
                          "-e task-clock:uIH -F 99 -d -W -T --sample-cpu",
                          "-e cs:u -c 7 -R -s -i -k raw --switch-events",
                          "-e faults:uppD -c 1 --data-page-size --code-page-size",
                          "-e {cpu-clock,cs/period=3/}:u -g --user-callchains",
                          "-e software/config=3,freq=50/uG -e mem:0x1000/8:w:u -e mem:0x2000:x:u"):
            with self.subTest(arguments):
                self.assertEqual(self.attrs(self.faultline, arguments.split()),
                                 self.attrs(self.perf, arguments.split()))

    def test_stack_settings(self):
        for arguments, key, value in (("--call-graph dwarf -g", "sample_stack_user", "8192"),
                                      ("-g --call-graph dwarf,1001", "sample_stack_user", "1008"),
                                      ("--call-graph fp,9", "sample_max_stack", "9"),
                                      ("-e cs/call-graph=dwarf,stack-size=64/",
                                       "sample_stack_user", "64")):
            self.assertEqual(self.attrs(self.faultline, arguments.split())[0][key], value)

    def test_a_frequency_is_held_to_the_kernels_limit(self):
        self.assertIn("max_sample_rate", self.faultline("record", "-F", 10**9, "true").stderr)
        self.assertIn("Ask for less", self.refusal("record", "--strict-freq", "-F", 10**9, "true"))
        self.assertNotIn("max_sample_rate", self.faultline("record", "-F", "max", "true").stderr)


class Output(watching.TestCase):
    def test_compressed(self):
        result = self.faultline(*FAULTS, "-z", "-m", "256K", "-o", "z.data", counted(), "now", 900)
        self.assertRegex(result.stderr, r"compressed \(original .* MB, ratio is [1-9]")
        self.assertEqual(self.touches("-i", "z.data"), 900)

    def test_a_pipe_is_kept_free_of_the_workloads_output(self):
        tool = self.start(harness.FAULTLINE, *FAULTS, "-o", "-", "sh", "-c",
                          f"echo hello; {counted()} now 40")
        self.assertEqual(self.touches("-i", "-", stdin=tool.stdout), 40)
        self.assertIn("hello", self.finish(tool).stderr)

    def test_a_closed_pipe_ends_quietly_and_leaves_no_workload(self):
        tool = self.start(harness.FAULTLINE, *FAULTS, "-q", "-o", "-", "sh", "-c",
                          "echo $$ >&2; while sleep 0.01; do :; done")
        pid = int(tool.stderr.readline())
        tool.stdout.close()
        self.assertEqual(tool.wait(timeout=120), 1)
        self.assertEqual(tool.stderr.read(), "")
        self.assertFalse(watching.is_running(pid))

    def test_a_file_survives_a_run_that_fails_to_start(self):
        self.faultline(*FAULTS, "sh", "-c", "exit 7", status=7)
        (self.dir / "job").write_text("#!/no/such/shell\n")
        (self.dir / "job").chmod(0o755)
        before = (self.dir / "perf.data").read_bytes()
        for status, *arguments in ((127, "no-such-command"), (127, "./job"), (1, "-p", 2**22 + 1),
                                   (1, "-e", "cs:k", "true"), (2, "-e", "nothing", "true")):
            self.refusal("record", *arguments, status=status)
            self.assertEqual((self.dir / "perf.data").read_bytes(), before)
        self.assertFalse((self.dir / "perf.data.old").exists())

    def test_a_signal_finishes_the_file(self):
        tool = self.start(harness.FAULTLINE, *FAULTS, "sh", "-c",
                          f"{counted()} now 60; echo; exec sleep 600")
        tool.stdout.readline()
        tool.send_signal(signal.SIGINT)
        self.finish(tool, 130)
        self.assertEqual(self.touches(), 60)

    def test_the_build_id_cache_can_be_left_alone(self):
        for flag in ("-N", "-B"):
            self.faultline(*FAULTS, flag, "true")
            self.assertEqual([path.name for path in self.dir.glob(".*")], [])
        self.faultline(*FAULTS, "true")
        self.assertTrue(list(self.dir.glob(".*")))


class Attaching(watching.TestCase):
    def test_many_threads_under_a_low_limit(self):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        self.attach(self.waiting("threads", 2000), *FAULTS,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard)))
        threads = [tid for tid, *place in self.samples("tid,ip,sym") if "touch" in place]
        self.assertEqual((len(threads), len(set(threads))), (2000, 2000))

    def test_threads_that_come_and_go_are_sampled_once(self):
        for _ in range(3):
            self.attach(self.waiting("chains", 10), *FAULTS)
            self.assertEqual(self.touches(), 80)

    def test_a_process_whose_main_thread_has_exited(self):
        self.attach(self.waiting("orphan", 55), *FAULTS)
        self.assertEqual(self.touches(), 55)

    def test_any_bytes_in_a_path_and_a_name(self):
        for name in (b"caf\xc3\xa9 \xff) R ", b"a\nb\\012c"):
            program = shutil.copy(counted(), self.dir / os.fsdecode(name))
            self.attach(self.waiting("later", 12, program), *FAULTS, option="-t")
            self.assertEqual(self.touches(), 12)
            self.assertIn(name + b"\0", (self.dir / "perf.data").read_bytes())
            comms = self.perf("script", "-F", "comm", "--max-stack", 0).stdout
            self.assertIn(os.fsdecode(name), comms)

    def test_a_deleted_binary_is_marked_as_the_kernel_marks_it(self):
        program = shutil.copy(counted(), self.dir / "gone")
        process = self.waiting("later", 3, program)
        os.unlink(program)
        self.attach(process, *FAULTS)
        self.assertIn(f"{program} (deleted)", self.perf("script", "--show-mmap-events").stdout)


class Refusals(watching.TestCase):
    def test_options(self):
        for arguments, words in (("--overwrite", "perf record has --overwrite"),
                                 ("-c 1 -F 1", "one of them"), ("-c 0", "above 0"),
                                 ("--call-graph lbr", "perf has lbr"),
                                 ("--call-graph dwarf,70000", "65528"),
                                 ("-m 3x", "number of pages"),
                                 ("-k sundial", "monotonic"), ("-z99", "1 to 22"),
                                 ("-j sideways", "any_call"), ("--filter x", "after the -e"),
                                 ("-e duration_time", "faultline stat")):
            self.assertIn(words, self.refusal("record", *arguments.split(), "true", status=2))

    def test_what_the_kernel_refuses(self):
        for arguments, words in (("-b -e cpu-clock", "Leave out -b"),
                                 ("--call-graph fp,60000", "perf_event_max_stack"),
                                 ("-e mem:0x1001/4:w", "Align the address"),
                                 ("-e sched:sched_switch", "tracefs")):
            self.assertIn(words, self.refusal("record", *arguments.split(), "true"))

    def test_a_terminal_gets_no_recording(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        message = self.refusal("record", "-o", "-", "true", status=2, stdout=theirs)
        self.assertIn("terminal", message)
