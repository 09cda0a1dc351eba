# SPDX-License-Identifier: GPL-2.0-only
"""System calls and stalls in recordings that are made up, so that every answer is known."""

import re

import faulting
import synthetic
from synthetic import BASIC, RAW, Event, tracepoint_format
from synthetic_calls import MS, Calls, Made

ARGUMENTS = "arg0: 0x3, arg1: 0, arg2: 0, arg3: 0, arg4: 0, arg5: 0x9"


class Syscalls(faulting.TestCase):
    def trace(self, made, records, *arguments, **options):
        names = [made.comm(b"one"), made.comm(b"two", tid=8)]
        (self.dir / "made.data").write_bytes(made.file(names + records))
        text = self.faultline("trace", "-i", "made.data", *arguments, **options).stderr
        return [" ".join(line.replace(ARGUMENTS, "").split()) for line in text.splitlines() if line]

    def names(self, *arguments):
        return [re.search(r"one/7 (\w+)", line)[1] for line in self.trace(*arguments)]

    def test_names_of_each_architecture(self):
        names = ["read", "openat", "mmap", "newfstatat", "clone3", "mseal", "syscall_999"]
        for arch, numbers in (("x86_64", (0, 257, 9, 262)), ("aarch64", (63, 56, 222, 79)),
                              ("ppc64le", (3, 286, 90, 291))):
            made = Calls(arch)
            records = [made.call(1 + 2 * i, 1, number)
                       for i, number in enumerate((*numbers, 435, 462, 999))]
            self.assertEqual(self.names(made, records), names)
            self.assertEqual(self.names(made, records, "-e", "m*", "-e", "read"),
                             ["read", "mmap", "mseal"])
            self.assertEqual(self.names(made, records, "-e", "!*at,m*"),
                             ["read", "clone3", "syscall_999"])

    def test_a_32_bit_programs_call_is_not_misnamed(self):
        made = Calls("x86_64")
        made.events[0] = Event(1, 2, 21, BASIC | RAW | synthetic.REGS_USER, registers=1)
        records = [made.enter(1, 5, made.words(1, 0)), made.leave(2, 5),
                   made.enter(3, 5, made.words(2, 0)), made.leave(4, 5)]
        self.assertEqual(self.names(made, records), ["syscall32_5", "fstat"])
        self.assertEqual(self.names(made, records, "-e", "fstat"), ["fstat"])

    def test_results_and_what_is_kept(self):
        made = Calls("ppc64le")
        records = [made.call(10, 1, 3, 832), made.call(20, 5, 286, -2), made.call(30, 2, 90, 2**40),
                   made.call(40, 3, 3, -512)]
        lines = self.trace(made, records)
        self.assertEqual(lines[:3], [
            "0.000 ( 1.000 ms): one/7 read() = 832",
            "10.000 ( 5.000 ms): one/7 openat() = -1 ENOENT (No such file or directory)",
            "20.000 ( 2.000 ms): one/7 mmap() = 0x10000000000"])
        self.assertIn("= -1 ERESTARTSYS (", lines[3])
        for option, names in (("--duration=2", ["openat", "mmap", "read"]),
                              ("--failure", ["openat", "read"]), ("--max-events=1", ["read"])):
            self.assertEqual(self.names(made, records, option), names)

    def test_calls_that_overlap_or_lack_an_end(self):
        made = Calls("ppc64le")
        records = [made.leave(1, 11), made.enter(2, 3), made.enter(3, 4, tid=8),
                   made.leave(4, 4, 1, tid=8), made.leave(9, 3, 1), made.enter(10, 3),
                   made.stamped(2, made.words(1, 40), 11 * MS), made.leave(12, 3),
                   made.enter(13, 234)]
        self.assertEqual(self.trace(made, records)[:-1], [
            "? ( ): one/7 ... [continued]: execve()) = 0",
            "0.000 ( ): one/7 read() ...",
            "1.000 ( 1.000 ms): two/8 write() = 1",
            "0.000 ( 7.000 ms): one/7 ... [continued]: read()) = 1",
            "LOST 40 events!",
            "8.000 ( ): one/7 read() = 0",
            "11.000 ( ): one/7 exit_group() = ?"])

    def test_summary(self):
        made = Calls("ppc64le")
        records = [made.call(10, 1, 3, -11), made.call(20, 2, 3, -11), made.call(30, 6, 3),
                   made.call(40, 20, 4)]
        lines = self.trace(made, records, "--errno-summary")
        self.assertEqual(lines[:2] + lines[5:], [
            "Summary of events:", "one (7), 8 events, 100.0%",
            "write 1 0 20.000 20.000 20.000 20.000 0.00%",
            "read 3 2 9.000 1.000 3.000 6.000 50.92%", "EAGAIN: 2"])
        self.assertEqual(self.trace(made, records, "-s"), lines[:-1])
        self.assertEqual(self.trace(made, records, "-S"), self.trace(made, records) + lines[:-1])

    def test_wrong_choices(self):
        for choice, message in (("opnat", "Did you mean 'openat'?"), (",", "names no system call"),
                                ("open", "aarch64 has no system call 'open'"),
                                ("sched:sched_switch", "is an event")):
            self.assertIn(message, self.trace(Calls("aarch64"), [], "-e", choice, status=2)[0])

    def test_without_privilege_it_says_so_and_lists_faults(self):
        text = self.faultline("trace", "--", faulting.program(), "touches", 9).stderr
        self.assertRegex(text, r"^faultline: listing page faults, not system calls: .*\n.*root")
        self.assertEqual(text.count("minfault [first_touch+"), 9)


class Stalls(faulting.TestCase):
    def test_a_fault_has_only_its_own_stalls(self):
        for system, name, key, other in (
                ("vmscan", "mm_vmscan_direct_reclaim", "reclaim_ns", "compaction_ns"),
                ("compaction", "mm_compaction", "compaction_ns", "reclaim_ns")):
            made = Made([Event(1, 1, 2), Event(2, 1, 5), Event(3, 1, 6), Event(4, 2, 31),
                         Event(5, 2, 32)])
            made.features[synthetic.TRACING_DATA] = made.tracing_data(
                system, tracepoint_format(f"{name}_begin", 31, [], '""'),
                tracepoint_format(f"{name}_end", 32, [], '""'))
            entry, done, _, begin, end = range(5)
            story = [(1, begin, 7), (5, end, 7), (10, entry, 7), (11, begin, 7), (12, begin, 8),
                     (14, end, 7), (15, begin, 7), (16, end, 8), (19, end, 7), (30, done, 7),
                     (40, entry, 7), (41, done, 7)]
            (self.dir / "made.data").write_bytes(made.file(
                [made.sample(ms * MS, event=event, tid=tid) for ms, event, tid in story]))
            report = self.faults("-i", "made.data")
            self.assertEqual([(each[key], each[other]) for each in (report, *report["slowest"])],
                             [(7 * MS, None), (7 * MS, None), (0, None)])
            self.assertEqual(report["text"].count("7.00 ms in "), 2)
