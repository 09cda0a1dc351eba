# SPDX-License-Identifier: GPL-2.0-only
"""script, evlist and buildid-list: their text is perf's, byte for byte."""

import random
import re

import harness
import synthetic as s
from synthetic import Event, Recording

SCHED_SWITCH = s.tracepoint_format(
    "sched_switch", 5,
    [("char prev_comm[16]", 8, 16, 0), ("pid_t prev_pid", 24, 4, 1), ("int prev_prio", 28, 4, 1),
     ("long prev_state", 32, 8, 1), ("char next_comm[16]", 40, 16, 0),
     ("pid_t next_pid", 56, 4, 1), ("int next_prio", 60, 4, 1)],
    '"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d '
    'next_prio=%d", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? '
    '__print_flags(REC->prev_state, "|", { 1, "S" }, { 2, "D" }) : "R", REC->next_comm, '
    'REC->next_pid, REC->next_prio')


class ScriptCase(harness.TestCase):
    def record(self, *options):
        """Static, so that no sample falls in a PLT or a versioned symbol, which perf misnames."""
        self.program = harness.workload("inlined_spin.c", "-O1", "-g", "-fno-omit-frame-pointer",
                                        "-static", "-Wl,--eh-frame-hdr")
        self.perf("record", "-q", "--no-bpf-event", "--user-callchains", "-o", "perf.data",
                  *options, self.program)

    def save(self, data):
        (self.dir / "perf.data").write_bytes(data)

    def assert_as_perf(self, *arguments):
        ours = self.faultline(*arguments).stdout
        self.assertTrue(ours)
        self.assertEqual(ours.split("\n"), self.perf(*arguments).stdout.split("\n"), arguments)
        return ours


class Recorded(ScriptCase):
    def test_fields_and_times(self):
        self.record("-e", "cpu-clock:u", "-k", "monotonic", "--sample-cpu", "--user-regs=ax,sp,r8")
        for options in ("", "--ns", "--header", "--reltime", "--deltatime", "-F +pid,-period",
                        "-F sw:tid,misc,tod,flags,uregs", "-F ip,sym -F +dso", "-F +srcline"):
            self.assertIn("\n", self.assert_as_perf("script", "-S", "leaf", *options.split()))

    def test_filters(self):
        self.record("-e", "page-faults:u", "-c", "1", "--sample-cpu")
        rows = [line.split() for line in
                self.faultline("script", "-F", "tid,cpu,time").stdout.splitlines()]
        tid, cpu, time = rows[len(rows) // 2]
        for options in (f"--tid {tid}", f"--pid {tid}", f"--cpu {int(cpu[1:-1])}",
                        f"--time {time[:-1]},", "--comms inlined_spin", "--dsos inlined_spin"):
            self.assert_as_perf("script", "-F", "comm,tid,time,ip", *options.split())
        self.assertEqual(self.faultline("script", "--comms", "other").stdout, "")

    def test_memory_fields_and_side_records(self):
        self.record("-e", "page-faults:u", "-c", "1", "-d", "-W", "--data-page-size",
                    "--code-page-size", "--switch-events")
        self.assert_as_perf("script", "-F", "addr,dso,weight,ins_lat,data_src,data_page_size,"
                            "code_page_size")
        text = self.assert_as_perf("script", "-F", "comm,tid,time,misc", "--show-task-events",
                                   "--show-mmap-events", "--show-switch-events")
        for name in ("FORK", "EXIT", "COMM exec", "MMAP2", "SWITCH OUT"):
            self.assertIn(f"PERF_RECORD_{name}", text)
        self.assertIn("FINISHED_ROUND",
                      self.assert_as_perf("script", "-F", "time", "--show-round-events"))

    def test_a_faults_address_is_named_by_its_variable(self):
        self.record("-e", "page-faults:u", "-c", "1", "-d")
        self.assertRegex(self.faultline("script", "-F", "addr,sym,symoff,dso").stdout,
                         rf" table\+0x8000 \({self.program}\)\n")

    def test_frame_pointer_chains(self):
        self.record("-e", "cpu-clock:u", "-g")
        for options in ("", "-G", "--max-stack 1"):
            self.assert_as_perf("script", "-S", "leaf", *options.split())

    def test_inlines(self):
        self.record("-e", "cpu-clock:u", "-F", "500", "--call-graph", "dwarf")
        for options in ("", "--no-inline", "-F +srcline --max-stack 2",
                        "-F ip,srcline --full-source-path --max-stack 2"):
            self.assert_as_perf("script", "-S", "leaf", *options.split())
        self.assertRegex(self.faultline("script", "-F", "ip,sym").stdout,
                         r"inner \(inlined\)\n.* middle \(inlined\)\n.* leaf\n"
                         r".* via \(inlined\)\n.* main\n")

    def test_a_truncated_stack_is_marked_and_counted(self):
        self.record("-e", "cpu-clock:u", "--call-graph", "dwarf,16")
        result = self.faultline("script", "-S", "leaf")
        self.assertIn("\tffffffffffffffff [truncated] ([unknown])\n\n", result.stdout)
        self.assertIn("--call-graph dwarf,", result.stderr)

    def test_groups_and_listings(self):
        self.record("-e", "{cpu-clock,page-faults}:Su")
        self.assertIn("page-faults", self.assert_as_perf("script", "-F", "time,period,event"))
        for options in ("", "-v", "-F", "-g"):
            theirs = self.perf("evlist", *options.split()).stdout
            self.assertEqual(self.faultline("evlist", *options.split()).stdout,
                             re.sub(r"# Tip.*\n", "", theirs))
        listed = self.assert_as_perf("buildid-list")
        own = self.assert_as_perf("buildid-list", "-i", self.program).strip()
        self.assertIn(f"{own} {self.program}\n", listed)
        self.assert_as_perf("buildid-list", "-k")

    def test_dump(self):
        self.record("-e", "cpu-clock:u", "-g", "-d")
        wanted = re.compile(r"^(?:\d+ 0x.* PERF_RECORD_(?:SAMPLE|MMAP2|COMM|FORK|EXIT).*"
                            r"|\.\.\. FP .*|\.{5} .*| \. data_src.*|.* events: .*)$", re.MULTILINE)
        ours = self.faultline("script", "-D").stdout
        self.assertGreater(len(wanted.findall(ours)), 20)
        self.assertEqual(wanted.findall(ours),
                         wanted.findall(self.perf("report", "-D", "-g", "none").stdout))
        self.assertRegex(ours, r"event: 9\n\.\n\. \.\.\. raw event: size \d+ bytes\n"
                               r"\.  0000:  09 00 00 00 02 00 ")


class Synthetic(ScriptCase):
    def tracepoints(self, sample_type, chain=()):
        made = Recording([Event(1, 2, 5, s.BASIC | s.RAW | sample_type)])
        made.features = {s.TRACING_DATA: made.tracing_data("sched", SCHED_SWITCH)}
        raw = made.raw(5, made.pack("16siiq16sii", b"old", 7, 120, 2, b"new", 8, 100))
        return made, [made.sample(10**9, rest=(made.chain(*chain) if chain else b"") + raw)]

    def test_tracepoints(self):
        for arguments in ((0,), (s.CALLCHAIN, (s.USER, 0x10, 0x20))):
            made, records = self.tracepoints(*arguments)
            for layout in (made.pipe, made.file):
                self.save(layout(records))
                self.assertIn("old", self.assert_as_perf("script"))
        self.assertIn("trace_fields: prev_comm,prev_pid,",
                      self.assert_as_perf("evlist", "--trace-fields"))

    def test_an_event_with_no_field_left_is_not_printed(self):
        made = Recording()
        self.save(made.file([made.sample(1)]))
        for fields in ("trace", "sw:"):
            self.assertEqual(self.faultline("script", "-F", fields).stdout, "")

    def test_data_sources(self):
        made, choose = Recording([Event(1, sample_type=s.BASIC | s.DATA_SRC)]), random.Random(3)
        values = [1 << bit for bit in range(45)]
        # Few bits, and no long names of remote levels: perf cuts a text of over 100 characters.
        bits = [*range(13), *range(17, 45)]
        values += [sum(1 << bit for bit in choose.sample(bits, 2)) for _ in range(300)]
        self.save(made.file([made.sample(1, rest=made.words(value)) for value in values]))
        self.assert_as_perf("script", "-F", "data_src")

    def test_branch_types(self):
        made = Recording([Event(1, sample_type=s.BASIC | s.BRANCH_STACK)])
        branches = b"".join(made.branch(kind, 2, kind % 2, kind, kind) for kind in range(16))
        self.save(made.file([made.sample(1, rest=made.words(16) + branches)]))
        self.assert_as_perf("script", "-F", "brstack")

    def test_rare_side_records(self):
        made = Recording()
        self.save(made.file([
            made.comm(b"name"), made.stamped(2, made.words(1, 42), 1),
            made.stamped(19, made.words(3) + b"/slice\0", 2),
            made.stamped(17, made.pack("QIHH", 0xffff0000, 16, 2, 0) + b"trampoline\0", 3),
            made.stamped(18, made.pack("HHIQ", 2, 0, 9, 0), 4),
            made.stamped(20, made.pack("QHH", 0x5000, 2, 18) + bytes(range(20)), 5)]))
        text = self.assert_as_perf("script", "--show-lost-events", "--show-cgroup-events",
                                   "--show-bpf-events", "--show-text-poke-events")
        self.assertEqual(text.count("PERF_RECORD_"), 5)

    def test_control_characters_stay_text(self):
        made = Recording()
        self.save(made.file([made.comm(b"a\nb\x1b[2J"), made.mmap(0x1000, 1, "/café\n".encode()),
                             made.sample(1)]))
        self.assertEqual(self.faultline("script", "-F", "comm,ip,dso").stdout.split(),
                         [r"a\x0ab\x1b[2J", "1000", r"(/café\x0a)"])
        text = self.faultline("script", "--show-task-events", "--show-mmap-events").stdout
        self.assertEqual((text.count("\n"), text.count("\x1b")), (3, 0))

    def test_mistakes_are_named(self):
        made = Recording()
        self.save(made.file([made.sample(1)]))
        for options, status, message in (
                ("-F tme", 2, "Did you mean 'time'"), ("-F ipc", 2, "'ipc' is not supported"),
                ("-F insn", 1, "only a hardware trace"),
                ("-F ip,+sym", 2, "not both"), ("-F disk:ip", 2, "not a kind of event"),
                ("-F symoff", 2, "needs 'sym'"), ("--xed", 2, "--xed"),
                ("-F +addr", 1, "Record with -d"), ("-F trace:ip", 1, "has none"),
                ("-F tod", 1, "Record with -k")):
            self.assertIn(message, self.faultline("script", *options.split(), status=status).stderr)

    def test_a_closed_pipe_ends_quietly(self):
        made = Recording()
        self.save(made.file([made.sample(1)] * 20_000))
        result = self.command("sh", "-c", f"{harness.FAULTLINE} script -F comm,time | head -n 1")
        self.assertEqual((result.stdout.split(), result.stderr), ([":7", "0.000000:"], ""))
