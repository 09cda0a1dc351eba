# SPDX-License-Identifier: GPL-2.0-only
"""Reading perf.data: every layout, and what becomes of a damaged file."""

import os
import random
import re
import subprocess

import harness
import synthetic as s
import synthetic_stacks as made
from stacks import parse_stacks
from synthetic import Event, Recording

SECOND = 10**9


class ReaderCase(harness.TestCase):
    def read(self, data, *arguments, command="script", **options):
        (self.dir / "in.data").write_bytes(data)
        return self.faultline(command, "-i", "in.data", *arguments, **options)

    def words(self, data, fields, **options):
        return self.read(data, "-F", fields, **options).stdout.split()


def simple_records(recording):
    """Three samples, out of order, in a named thread and a named file."""
    return [recording.comm(b"worker"), recording.mmap(0x1000, 0x1000, b"/no/such/file"),
            *(recording.sample(second * SECOND, 0x1000 + second) for second in (2, 1, 3))]


SIMPLE_TEXT = "".join(
    f"          worker     7 [001]     {second}.000000:       1000 cpu-clock:HG:"
    f"              100{second} [unknown] (/no/such/file)\n" for second in (1, 2, 3))


class Layouts(ReaderCase):
    def test_file_and_pipe_in_both_byte_orders_with_any_attr_size(self):
        for order in "<>":
            for size in (64, 80, 128, 136, 256):
                recording = Recording(order=order, attr_size=size)
                for layout in (recording.file, recording.pipe):
                    with self.subTest(order=order, size=size, layout=layout.__name__):
                        data = layout(simple_records(recording))
                        self.assertEqual(self.read(data).stdout, SIMPLE_TEXT)

    def test_old_magic(self):
        for order in "<>":
            recording = Recording(order=order, attr_size=64)
            data = recording.file(simple_records(recording), old=True)
            self.assertEqual(self.read(data).stdout, SIMPLE_TEXT)

    def test_feature_bits_of_a_32_bit_big_endian_writer(self):
        recording = Recording(order=">", long_size=4)
        recording.features = {s.HOSTNAME: recording.string("old"), s.ARCH: recording.string("ppc")}
        header = self.read(recording.file(simple_records(recording)), "--header-only").stdout
        self.assertIn("# hostname : old\n# arch : ppc\n", header)

    def test_every_part_of_a_sample_in_both_byte_orders(self):
        parts = s.CALLCHAIN | s.RAW | s.BRANCH_STACK | s.REGS_USER | s.WEIGHT
        text = s.tracepoint_format("tick", 9, [("u32 small", 8, 4, 0), ("u64 large", 16, 8, 0)],
                                   '"small=%u large=%llx", REC->small, REC->large')
        for order in "<>":
            made = Recording([Event(1), Event(2, 2, 9, s.BASIC | parts, registers=6)], order)
            made.features = {s.TRACING_DATA: made.tracing_data("demo", text),
                             s.HOSTNAME: made.string("host"), s.ARCH: made.string("ppc64")}
            rest = (made.chain(s.USER, 0x11, 0x22)
                    + made.raw(9, made.pack("IIQ", 5, 0, 0x123456789a)) + made.words(1)
                    + made.branch(0x33, 0x44, True, 300, 4) + made.words(2, 0x55, 0x66, 77))
            for layout in (made.file, made.pipe):
                data = layout([made.sample(SECOND, rest=rest, event=1, tid=8)])
                self.assertEqual(
                    self.words(data, "trace:pid,tid,cpu,event,trace,weight,ip,sym,uregs,brstack"),
                    "7/8 [001] demo:tick: small=5 large=123456789a 77 11 [unknown] 22 [unknown] "
                    "ABI:2 r1:0x55 r2:0x66 0x33/0x44/M/-/-/300/CALL".split())

    def test_both_kinds_of_compressed_record(self):
        for order in "<>":
            recording = Recording(order=order)
            for kind in (81, 83):
                records = recording.compressed(simple_records(recording), kind)
                records.insert(2, recording.round())
                self.assertEqual(self.read(recording.file(records)).stdout, SIMPLE_TEXT)

    def test_file_mode_through_a_pipe(self):
        recording = Recording()
        (self.dir / "in.data").write_bytes(recording.file(simple_records(recording)))
        cat = self.start("cat", "in.data")
        self.assertEqual(self.faultline("script", stdin=cat.stdout).stdout, SIMPLE_TEXT)

    def test_unknown_records_features_and_aux_data_are_skipped_with_a_note(self):
        recording = Recording(features={77: b"new"})
        aux = recording.record(71, recording.words(300_003, 0, 0, 0, 0)) + b"\xff" * 300_003
        records = [recording.record(200, b"odd"), aux, *simple_records(recording)]
        result = self.read(recording.file(records))
        self.assertEqual(result.stdout, SIMPLE_TEXT)
        for note in ("records of type 200", "feature section 77", "not decoded"):
            self.assertIn(note, result.stderr)

    def test_rounds_of_interleaved_cpus_come_out_sorted(self):
        recording, records, choose = Recording(), [], random.Random(1)
        for first in range(1, 20_000, 1000):
            times = list(range(first, first + 1000))
            choose.shuffle(times)
            for part in (times[:400], times[400:]):
                records += [recording.sample(time, time) for time in sorted(part)]
                records.append(recording.round())
        self.assertEqual(self.words(recording.file(records), "ip"),
                         [f"{time:x}" for time in range(1, 20_001)])

    def test_deferred_callchains_join_their_samples(self):
        for order in "<>":
            made = Recording([Event(1, sample_type=s.BASIC | s.CALLCHAIN | s.WEIGHT,
                                    flags=(s.SAMPLE_ID_ALL, s.DEFER_CALLCHAIN))], order)

            def sample(time, tid, *chain):
                return made.sample(time, rest=made.chain(*chain) + made.words(time), tid=tid)

            data = made.file([
                sample(1, 7, s.KERNEL, 0xa1, s.USER_DEFERRED, 99),
                sample(2, 8, s.KERNEL, 0xa2, s.USER_DEFERRED, 99),
                sample(3, 9, s.USER, 0xb3), made.round(), made.round(),
                sample(4, 7, s.KERNEL, 0xa4, s.USER_DEFERRED, 99), made.round(), made.round(),
                made.stamped(22, made.words(99) + made.chain(0xb1, 0xb2), time=5)])
            self.assertEqual(self.words(data, "weight,ip"),
                             "1 a1 b1 b2 2 a2 3 b3 4 a4 b1 b2".split())
            self.assertRegex(self.read(data, "-D").stdout, r"CALLCHAIN_DEFERRED events: +1 ")

    def test_a_group_read_gives_a_sample_for_each_counter_that_moved(self):
        made = Recording([Event(number, config=number, sample_type=s.BASIC | s.READ, read_format=13)
                          for number in (1, 2)])
        data = made.file([made.sample(time, rest=made.words(2, 0, first, 1, second, 2))
                          for time, first, second in ((1, 10, 3), (2, 25, 3), (3, 30, 9))])
        clock, faults = "task-clock:HG:", "page-faults:HG:"
        self.assertEqual(self.words(data, "period,event"),
                         ["10", clock, "3", faults, "15", clock, "5", clock, "6", faults])
        self.assertRegex(self.read(data, "-D").stdout, r"SAMPLE events: +3  \(100")


class Damage(ReaderCase):
    def setUp(self):
        super().setUp()
        self.recording = Recording()
        self.recording.features = {s.HOSTNAME: self.recording.string("host")}
        self.samples = [self.recording.sample(number, number) for number in range(1, 6)]
        self.data = self.recording.file(self.samples)
        self.start_of_data = self.data.index(self.samples[0])

    def test_a_cut_in_the_data_gives_every_whole_record_and_the_offset(self):
        size = len(self.samples[0])
        for kept in (0, 1, size, 3 * size + 7, 3 * size + 8, 5 * size - 1):
            result = self.read(self.data[:self.start_of_data + kept], "-F", "ip", status=3)
            self.assertEqual(result.stdout.split(), list("12345"[:kept // size]))
            self.assertIn(f"cut short at offset {self.start_of_data + kept // size * size}.",
                          result.stderr)

    def test_a_cut_in_the_data_is_told_by_commands_that_read_only_the_header(self):
        size = self.start_of_data + 100
        for command, *arguments in (["evlist"], ["report", "--header-only"]):
            result = self.read(self.data[:size], *arguments, command=command, status=3)
            self.assertIn(f"cut short: it ends at offset {size},", result.stderr)

    def test_a_cut_in_the_features_gives_the_samples_and_a_warning(self):
        for lost in (1, 68, 84):
            result = self.read(self.data[:-lost], "-F", "ip", status=3)
            self.assertEqual(result.stdout.split(), list("12345"))
            self.assertIn("feature sections", result.stderr)

    def test_a_cut_pipe(self):
        for records in (self.samples, self.recording.compressed(self.samples, 83, piece=8)):
            self.assertEqual(self.words(self.recording.pipe(records)[:-8], "ip", status=3),
                             list("1234"))

    def test_the_records_of_a_killed_perf_are_recovered(self):
        unfinished = self.data[:48] + bytes(8) + self.data[56:-84]
        result = self.read(unfinished, "-F", "ip", status=3)
        self.assertEqual(result.stdout.split(), list("12345"))
        self.assertIn("never finished", result.stderr)

    def test_a_recording_without_records_is_not_damaged(self):
        self.assertEqual(self.read(self.recording.file([])).stderr, "")

    def test_a_bad_record_costs_itself_and_a_bad_size_costs_the_rest(self):
        for bad, expected in ((self.recording.record(9, bytes(8)), "12345"), (bytes(8), "12")):
            data = self.recording.file([*self.samples[:2], bad, *self.samples[2:]])
            self.assertEqual(self.words(data, "ip", status=3), list(expected))

    def test_what_is_no_recording_is_refused_with_the_reason(self):
        def with_word(offset, value):
            return self.data[:offset] + self.recording.words(value) + self.data[offset + 8:]

        for data, reason in ((b"", "empty"), (b"#!/bin/sh\n" * 20, "not a perf.data"),
                             (self.data[:60], "in its header"), (self.data[:150], "list of events"),
                             (with_word(16, 1), "header is damaged"),
                             (with_word(32, 2**40), "more than 65536 events"),
                             (with_word(self.start_of_data - 8, 2**40), "more than 16777216 IDs")):
            self.assertIn(reason, self.read(data, status=1).stderr)
        self.assertIn("faultline record", self.faultline("script", status=1).stderr)
        self.assertIn("folder", self.faultline("script", "-i", ".", status=1).stderr)

    def test_changed_bytes_never_crash(self):
        choose = random.Random(2)
        for order in "<>":
            made = Recording([Event(1), Event(2, sample_type=s.BASIC | s.CALLCHAIN)], order)
            made.features = {bit: made.string("x86_64") for bit in (3, 6, 11, 12, 16, 17, 28, 31)}
            records = simple_records(made) + [made.sample(9, rest=made.chain(s.USER, 1), event=1)]
            for attempt in range(20):
                data = bytearray((made.file, made.pipe)[attempt % 2](records))
                for _ in range(6):
                    data[choose.randrange(16, len(data))] = choose.choice((0, 1, 9, 64, 255))
                result = self.read(data, "--header", "--show-mmap-events", status=None)
                self.assertIn(result.returncode, (0, 1, 3))


class StacksLeftInTheFile(ReaderCase):
    """The reader maps a file that has user stacks, and does not copy those."""

    SCRIPT = ("script", "-i", "in.data", "-F", "tid,ip,sym,dso")
    X86_BP, X86_SP, X86_IP = 6, 7, 8

    def sample(self, number, kernel_frames=0):
        """A frame of JIT code lies at each end of the stack, with a return address of its own."""
        inner = made.words(made.SP + 4080, made.BASE + 2 * number + 2)
        outer = made.words(0, made.BASE + 4 * number + 2)
        registers = {self.X86_BP: made.SP, self.X86_SP: made.SP, self.X86_IP: made.BASE}
        return made.sample(made.KERNEL if kernel_frames else made.USER, made.BASE,
                           [0xffffffff81000000] * kernel_frames, registers,
                           inner + bytes(4064) + outer)

    def write(self, records):
        code = made.mapping(made.USER, made.BASE, 1 << 20, 0, "//anon")
        made.write_recording(self.dir / "in.data", "x86_64", [code, *records], dwarf=True)

    def rounds(self, count):
        return [self.sample(n) + (made.WRITER.round() if n % 100 == 0 else b"")
                for n in range(count)]

    def test_each_sample_is_unwound_from_its_own_stack(self):
        samples = [self.sample(n, kernel_frames=n % 3 * 40) for n in range(1500)]
        unaligned = made.WRITER.pack("IHH", 99, 0, 9) + b"x"
        for name, records in (("aligned", samples),
                              ("unaligned", [*samples[:700], unaligned, *samples[700:]]),
                              ("compressed", [*samples[:700], *made.WRITER.compressed(
                                  samples[700:800], 81, 5000), *samples[800:]])):
            with self.subTest(name):
                self.write(records)
                callers = [[frame.address - made.BASE for frame in stack
                            if made.BASE < frame.address < made.BASE + (1 << 20)]
                           for stack in parse_stacks(self.faultline(*self.SCRIPT).stdout)]
                self.assertEqual(callers, [[2 * n + 1, 4 * n + 1] for n in range(1500)])

    def test_a_file_that_changes_while_it_is_read(self):
        path = self.dir / "in.data"

        def overwrite():
            with path.open("r+b") as file:
                file.write(random.Random(1).randbytes(path.stat().st_size))

        for name, change in (("truncated", lambda: os.truncate(path, 0)), ("rewritten", overwrite)):
            with self.subTest(name):
                self.write(self.rounds(6000))
                os.utime(path, (1, 1))
                tool = self.start(harness.FAULTLINE, *self.SCRIPT)
                # The tool is now well into the file, and the full pipe keeps it from the end.
                for _ in range(5000):
                    tool.stdout.readline()
                change()
                self.assertIn("in.data changed while it was being read",
                              self.finish(tool, status=3).stderr)

    def test_the_mapped_part_does_not_grow_with_the_file(self):
        peaks = []
        for copies in (4, 40):
            self.write(self.rounds(500) * copies)
            tool = self.start(harness.FAULTLINE, *self.SCRIPT)
            # Each sample has six lines, and the last thousand samples keep the tool waiting.
            for _ in range(6 * (500 * copies - 1000)):
                tool.stdout.readline()
            with open(f"/proc/{tool.pid}/status") as lines:
                peaks.append(int(re.search(r"VmHWM:\s*(\d+)", lines.read())[1]))
            self.finish(tool)
        self.assertLess(peaks[1] - peaks[0], 16 << 10, "KiB more for 80 MiB more of the file")


class Memory(ReaderCase):
    def peak_kib(self, recording, batches):
        """Pipes the batches in, and takes the peak while the reader waits for more."""
        with open(self.dir / "text", "w") as text:
            script = self.start(harness.FAULTLINE, "script", "-F", "ip", stdin=subprocess.PIPE,
                                stdout=text)
        with open(os.dup(script.stdin.fileno()), "wb") as pipe:
            pipe.write(recording.pipe([]))
            pipe.writelines(batches)
        with open(f"/proc/{script.pid}/status") as lines:
            peak = int(re.search(r"VmHWM:\s*(\d+)", lines.read())[1])
        self.finish(script)
        return peak

    def megabytes(self, count, rounds):
        made = Recording([Event(1, sample_type=s.BASIC | s.RAW)])
        rest, end = made.raw(0, bytes(32700)), made.round() if rounds else b""
        peak = self.peak_kib(made, (made.sample(number, number, rest) * 32 + end
                                    for number in range(1, count + 1)))
        self.assertEqual((self.dir / "text").read_text().split(),
                         [f"{number:x}" for number in range(1, count + 1) for _ in range(32)])
        return peak // 1024

    def test_memory_stays_flat_as_the_input_grows(self):
        self.assertLess(self.megabytes(100, rounds=True), self.megabytes(10, rounds=True) + 4)

    def test_sorting_without_rounds_has_a_ceiling(self):
        self.assertLess(self.megabytes(800, rounds=False), 720)


class Releases(harness.TestCase):
    def test_a_recording_from_each_release_still_reads(self):
        recordings = sorted((harness.TESTS / "releases").glob("*.data"))
        self.assertTrue(recordings)
        for path in recordings:
            with open(path, "rb") as recording:
                text = self.faultline("script", "-i", "-", "-F", "comm,tid,time,event,trace,ip",
                                      "--show-task-events", stdin=recording).stdout
            self.assertEqual(text, path.with_suffix(".txt").read_text())
