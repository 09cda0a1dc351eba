# SPDX-License-Identifier: GPL-2.0-only
"""Input at each limit and past it, under caps on memory and time that sanitizers cannot meet."""

import array
import functools
import resource
import struct

import harness
import seeds
import synthetic as s
import synthetic_calls
from synthetic import Event, Recording

MIB = 1 << 20
EVENTS, DEPTH, MAPPINGS, FORMATS, OVERLAP = 65536, 8192, 1 << 21, 16384, 65536
FORMATS_OF_EXPORT = ("folded", "svg", "html", "pprof", "firefox", "json", "symbol-order")
MADE = Recording()
FIRST = MADE.sample(1, 0xa)


def faults():
    return synthetic_calls.Made([Event(config, config=config, sample_type=s.BASIC | s.CALLCHAIN)
                                 for config in (2, 5, 6)])


class LimitCase(harness.TestCase):
    """Going over a cap ends the tool with a signal, or with "out of memory" and status 1."""

    def capped(self, command, *arguments, mib=256, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (mib * MIB, mib * MIB))
            resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

        return self.faultline(command, "-i", "in.data", *arguments, preexec_fn=cap, **options)

    def save(self, data, size=None):
        with open(self.dir / "in.data", "wb") as file:
            file.write(data)
            file.truncate(size or len(data))

    def refused(self, data, reason):
        self.save(data)
        self.assertIn(reason, self.capped("script", status=1).stderr)

    def damaged(self, data, reason, kept=("a",), size=None, **options):
        self.save(data, size)
        result = self.capped("script", "-F", "ip", status=3, **options)
        self.assertEqual(result.stdout.split(), list(kept))
        self.assertIn(reason, result.stderr)


class Records(LimitCase):
    def test_record_size(self):
        largest = MADE.sample(2, 0xb, bytes(65535 - len(FIRST)))
        self.damaged(MADE.file([FIRST, largest, MADE.pack("IHH", 9, 0, 7)]),
                     "impossible size", "ab")

    def test_what_follows_a_record(self):
        self.damaged(MADE.pipe([FIRST, MADE.record(66, MADE.pack("II", 256 * MIB + 1, 0))]),
                     "tracing data beyond the limit of 256 MiB")
        made = Recording([Event(1, 20, sample_type=s.BASIC | s.ADDR)])
        self.damaged(made.pipe([made.record(70, made.words(2, 20, 0, 1, 0, 1, 0)),
                                made.record(71, made.words(16 * MIB + 1, 0, 0, 0, 0))]),
                     "trace beyond the limit of 16 MiB", kept=())

    def test_a_compressed_record_does_not_repeat_a_piece_of_trace(self):
        made = Recording([Event(1, 20, sample_type=s.BASIC | s.ADDR)])
        chunk = made.record(71, made.pack("3Q4I", 24, 0, 5000, 0, 7, 1, 7))
        self.save(made.pipe([made.record(70, made.words(2, 20, 0, 1, 0, 1, 0)),
                             chunk + made.words(0xa, 0xb, 0), *made.compressed([chunk] * 9, 81)]))
        self.assertEqual(self.capped("script", "-F", "ip,addr").stdout.split(), ["a", "=>", "b"])

    def test_an_attr_larger_than_its_record(self):
        self.refused(MADE.magic() + MADE.words(16) + MADE.record(64, MADE.pack("II", 1, 4096)),
                     "describes no event")

    def test_a_deferred_callchain_that_never_comes(self):
        made = Recording([Event(1, sample_type=s.BASIC | s.CALLCHAIN,
                                flags=(s.SAMPLE_ID_ALL, s.DEFER_CALLCHAIN))])
        waiting = made.sample(0, rest=made.chain(s.KERNEL, 0xa, s.USER_DEFERRED, 99))
        self.save(made.file([waiting, *[made.sample(0, rest=bytes(60_000))] * 2500]))
        self.assertEqual(self.capped("script", "-F", "ip", mib=128).stdout.split(), ["a"])

    def test_the_deepest_stack_in_every_command(self):
        made, depth = faults(), DEPTH - 10
        chain = made.chain(s.USER, *range(0x1000, 0x1000 + depth))
        self.save(made.file([made.sample(1 + event, rest=chain, event=event) for event in (0, 1)]))
        self.assertEqual(len(self.capped("script", "-F", "ip").stdout.split()), 2 * depth)
        self.assertIn("1 page fault", self.capped("faults").stdout)
        self.assertIn("100.00%", self.capped("report", "--no-children").stdout)
        for kind in FORMATS_OF_EXPORT:
            self.capped("export", "--format", kind, "-o", "out")
        self.assertEqual(self.capped("export", "--format", "folded").stdout.count(";"), depth)

    def test_a_deeper_stack(self):
        made = faults()
        self.damaged(made.file([made.sample(1, rest=made.words(count, s.USER, 0xa))
                                for count in (DEPTH + 1, 2**61, 2)]), "more than 8192 frames")


class Headers(LimitCase):
    def test_events(self):
        made = Recording([Event(1 + i, 2, i) for i in range(EVENTS)], attr_size=64)
        # Each name is sought among the events.
        names = [made.record(65, made.words(i) + b"name:%d\0" % i) for i in range(EVENTS)]
        self.save(made.pipe([*names, made.sample(1, event=EVENTS - 1)]))
        self.assertEqual(self.capped("script", "-F", "event").stdout.split(), ["name:65535:"])
        self.assertIn("event 'name:65535'", self.capped("report").stdout)
        self.assertIn("more than 4096 events", self.capped("report", "--group", status=1).stderr)
        made.events.append(Event(EVENTS + 1))
        for layout in (made.file, made.pipe):
            self.refused(layout([]), "more than 65536 events")

    def test_attr_sizes_and_ids(self):
        self.refused(Recording(attr_size=4081).file([]), "no event description takes 4097 bytes")
        self.refused(MADE.file([])[:-8] + MADE.words(8 * (16 * MIB + 1)), "more than 16777216 IDs")

    def test_the_records_that_describe_a_pipe(self):
        attr = MADE.record(64, MADE.attr(Event(1)) + bytes(65000))
        self.refused(MADE.pipe([attr] * 1100), "more than 64 MiB to describe its events")

    def test_a_feature_section(self):
        data = Recording(features={s.HOSTNAME: b""}).file([FIRST])
        self.damaged(data[:-8] + MADE.words(256 * MIB + 1), "the limit is 256 MiB", size=300 * MIB)

    def test_the_words_of_a_command(self):
        count = 16 * MIB
        made = Recording(features={11: MADE.pack("I", count) + bytes(4 * count)})
        self.damaged(made.file([FIRST]), "feature section 11 is malformed")

    def test_tracepoint_formats(self):
        def with_formats(*formats):
            data = MADE.tracing_data("a", *formats)
            return Recording(features={s.TRACING_DATA: data}).file([FIRST])

        formats = (f"name: b\nID: {i}\nformat:\n\n\n" for i in range(FORMATS + 1))
        self.damaged(with_formats(*formats), "more than 16384 tracepoint formats")
        self.damaged(with_formats(" " * (MIB + 1)), "beyond the limit of 1 MiB")
        self.damaged(with_formats(s.tracepoint_format("b", 1, [("u8 c", 8, 1, 0)] * 1021, '""')),
                     "is malformed")


class Compression(LimitCase):
    def test_a_bomb(self):
        run_of_eights = (128 * 1024 << 3 | 2).to_bytes(3, "little") + b"\x08"
        self.damaged(MADE.file([FIRST, MADE.record(81, s.ZSTD_FRAME_START),
                                *[MADE.record(81, run_of_eights * 1000)] * 100]),
                     "8192 times its size", mib=64)

    def test_a_huge_window(self):
        self.damaged(MADE.file([FIRST, MADE.record(81, s.ZSTD_FRAME_START[:-1] + b"\x90\0\0\0")]),
                     "window beyond the limit of 128 MiB")


class Mappings(LimitCase):
    def test_more_than_the_limit(self):
        made = Recording([Event(1, flags=())])
        one = made.record(1, made.pack("II3Q", 7, 7, 0, 1, 0) + b"/a".ljust(8, b"\0"), 2 | 1 << 13)
        words = array.array("Q", one * (MAPPINGS + 1))
        words[2::6] = array.array("Q", range(MAPPINGS + 1))
        records = words.tobytes()
        self.damaged(made.file([records[:-48], FIRST, records[-48:], made.sample(2, 0xb)]),
                     "process 7 has more than 2097152 mappings", mib=512)

    def anonymous(self, made, pid, start, size, time, name=b"//anon"):
        body = made.pack("II3Q24xII", pid, pid, start, size, 0, 3, 2) + name + b"\0"
        return made.stamped(10, body, time, misc=2 | 1 << 13)

    def fork(self, made, pid):
        return made.stamped(7, made.pack("4IQ", pid, 7, pid, 7, pid), pid)

    def test_forks_and_names_cost_the_same_however_many_there_are(self):
        made, count = faults(), 30_000
        anonymous = functools.partial(self.anonymous, made)
        records = [anonymous(7, 8192 * i, 4096, 1) for i in range(1, count)]
        for pid in range(8, count):
            records += [self.fork(made, pid), anonymous(pid, 0, 1 << 40, pid)]
        records += [anonymous(7, 8192 * i, 8192, count, b"[anon:%d]" % i) for i in range(count)]
        records += [anonymous(7, 0, 1 << 40, count, b"[anon:last]")] * count
        records += [made.sample(count + event, rest=made.chain(), event=event) for event in (0, 1)]
        self.save(made.file(records))
        self.assertRegex(self.capped("faults").stdout, r"(?s)1 page fault.*last")

    def test_each_fork_names_all_the_pieces_that_it_inherits(self):
        made, count = faults(), 30_000
        anonymous = functools.partial(self.anonymous, made)
        records = [anonymous(7, 4096 * i, 4096, 1) for i in range(count)]
        for pid in range(8, count):
            records += [self.fork(made, pid), anonymous(pid, 0, 4096 * count, pid, b"[anon:child]")]
        records += [made.sample(count + event, rest=made.chain(), event=event) for event in (0, 1)]
        records.append(anonymous(7, 0, 4096 * count, count + 2, b"[anon:parent]"))
        self.save(made.file(records))
        self.assertRegex(self.capped("faults").stdout, r"(?s)1 page fault.*parent")

    def test_many_binaries_with_build_ids(self):
        count = 50_000
        listed = b"".join(MADE.record(0, MADE.pack("iI20x12s", -1, 1 + i, b"/no/%d" % i), 2)
                          for i in range(count))
        records = [MADE.mmap(0, 4096, b"/no/%d" % i) + MADE.sample(0, 1) for i in range(count)]
        self.save(Recording(features={2: listed}).file(records))
        lines = self.capped("script", "-F", "ip,sym,dso", mib=512).stdout.splitlines()
        self.assertEqual(len(set(lines)), count)


class Jit(LimitCase):
    def names(self, name, data, size=None):
        path = self.dir / "tmp" / name
        path.parent.mkdir(exist_ok=True)
        with open(path, "wb") as file:
            file.write(data)
            file.truncate(size or len(data))
        code = seeds.recordings.JIT_CODE
        self.save(MADE.file([MADE.mmap(code, 4096, b"//anon"), MADE.mmap(0, 1, b"/tmp/jit-7.dump"),
                             MADE.sample(9, code)]))
        result = self.capped("script", "-F", "ip,sym", "--symfs", ".")
        return result.stdout.split()[1], result.stderr

    def test_a_huge_file(self):
        name, notes = self.names("perf-7.map", b"7e0000000000 8 one\n", 2048 * MIB + 1)
        self.assertEqual(name, "[unknown]")
        self.assertIn("larger than 2 GiB", notes)

    def test_too_much_code_in_one_place(self):
        lines = b"7e0000000000 8 first\n" + b"7e0000000008 8 next\n" * (OVERLAP - 1)
        self.assertEqual(self.names("perf-7.map", lines), ("first", ""))
        name, notes = self.names("perf-7.map", lines + b"7e0000000008 8 next\n")
        self.assertEqual(name, "[unknown]")
        self.assertIn("more than 65536 pieces of code", notes)

    def test_moving_code_does_not_copy_its_name(self):
        code, long_name = seeds.recordings.JIT_CODE, b"n" * MIB
        load = struct.pack("<IIQII4Q", 0, 57 + MIB, 1, 7, 7, 0, 8, 8, 1) + long_name + b"\0"
        move = struct.pack("<IIQII5Q", 1, 64, 2, 7, 7, 0, 8, code, 8, 1)
        name, _ = self.names("jit-7.dump", seeds.jitdump()[:40] + load + move * 1000)
        self.assertEqual(name.encode(), long_name)
