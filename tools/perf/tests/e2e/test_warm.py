# SPDX-License-Identifier: GPL-2.0-only
"""`warm`, and the exports that cure a cold start."""

import os
import shutil

import stalling
import stories
from stalling import DATA, SIZE
from stories import FILE, MS, PAGE


class TestCase(stalling.TestCase):
    def evict(self, name):
        with open(self.dir / name, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def major_faults(self, *command):
        counts = self.perf("stat", "-x,", "-e", "major-faults:u", *command).stderr
        return int(counts.splitlines()[-1].split(",")[0])

    def cached_bytes(self, name):
        return int(self.command("fincore", "-bno", "RES", name, root=True).stdout)

    def record_cold(self, name, *command):
        self.evict(name)
        report = self.faults("-o", "cold.data", "--", *command)
        self.evict(name)
        return report

    def ranges(self, recording="cold.data"):
        lines = self.faultline("export", "--format", "ranges", "-i", recording).stdout.splitlines()
        return [(int(offset), int(length), path) for offset, length,
                path in (line.split(" ", 2) for line in lines)]


class Warm(TestCase):
    def assert_cures(self, name, used_bytes, *command):
        cold = self.record_cold(name, *command)["major"]
        self.faultline("warm", "-i", "cold.data")
        cached = self.cached_bytes(name)
        listed = sum(length for _, length, path in self.ranges() if path.endswith(name))
        # A binary's build ID is read too.
        self.assertIn(cached - listed, range(4 * PAGE))
        self.assertLessEqual(cached, 2 * used_bytes)
        self.assertLessEqual(self.major_faults(*command), cold // 20)
        self.assertGreater(cold, 0)

    def test_scattered_reads(self):
        self.make_data()
        self.assert_cures(DATA, 500 * PAGE, stalling.program(), "read_file_at_random")

    def test_a_scan(self):
        self.make_data()
        self.assert_cures(DATA, SIZE, stalling.program(), "read_file")
        self.assertIn((0, SIZE, str(self.dir / DATA)), self.ranges())

    def test_a_real_program(self):
        """The compiler touches over two fifths of its file."""
        compiler = self.command("gcc", "-print-prog-name=cc1").stdout.strip()
        shutil.copy(compiler, self.dir / "cc1")
        (self.dir / "a.c").write_text(
            "int f(int *a) { int s = 0; while (*a) s += *a++; return s; }")
        self.assert_cures("cc1", (self.dir / "cc1").stat().st_size * 2 // 5, "./cc1", "-quiet",
                          "-O2", "a.c")

    def test_what_was_in_memory_is_left_out(self):
        self.make_data()
        self.faults("-o", "cold.data", "--", stalling.program(), "read_file")
        self.assertNotIn(str(self.dir / DATA), [path for _, _, path in self.ranges()])

    def test_only_the_same_regular_file_is_read(self):
        def rewrite():
            with open(self.dir / DATA, "r+b") as file:
                file.write(b"new")

        def replace():
            os.replace(shutil.copy2(self.dir / DATA, self.dir / "new"), self.dir / DATA)

        def make_fifo():
            (self.dir / DATA).unlink()
            os.mkfifo(self.dir / DATA)

        for change, why in ((rewrite, "has changed"), (replace, "has changed"),
                            ((self.dir / DATA).unlink, "No such file"),
                            (make_fifo, "not a regular file")):
            self.make_data()
            self.record_cold(DATA, stalling.program(), "read_file_at_random")
            self.command("sleep", "0.02")
            change()
            self.command("cp", "cold.data", "copy.data")
            self.assertRegex(self.faultline("warm", "-i", "copy.data").stderr,
                             f"{DATA} is skipped: .*{why}")

    def test_a_recording_without_faults_is_refused(self):
        stories.samples().save(self.dir / "perf.data")
        for command in ("warm",), ("export", "--format", "ranges"):
            self.assertIn("faults", self.faultline(*command, "-i", "perf.data", status=1).stderr)

    def test_ranges_are_merged_and_in_order(self):
        places = [FILE + page * PAGE for page in (1000, 17, 40, 3)]
        story = stories.Story(stories.PAGE_FAULTS, stories.MINOR, stories.MAJOR)
        for address in places:
            for event in stories.PAGE_FAULTS, stories.MAJOR:
                story.time += MS
                story.add(event, "main", address=address)
        story.save(self.dir / "perf.data")
        self.assertEqual(self.ranges("perf.data"), [(0, 48 * PAGE, stories.HOSTILE_FILE),
                                                    (992 * PAGE, 16 * PAGE, stories.HOSTILE_FILE)])

    def test_unused_read_ahead_is_told(self):
        shutil.copy(self.command("gcc", "-print-prog-name=cc1").stdout.strip(), self.dir / "cc1")
        self.record_cold("cc1", "./cc1", "--version", "-quiet", "/dev/null", "-o", "/dev/null")
        self.assertRegex(self.faultline("warm", "-i", "cold.data").stderr,
                         r"read [\d.]+M from storage, and its faults used .* never used")


class SymbolOrder(TestCase):
    def test_callers_come_first_and_each_name_once(self):
        stories.samples().save(self.dir / "perf.data")
        self.assertEqual(self.faultline("export", "--format", "symbol-order", "-i",
                                        "perf.data").stdout.split("\n")[:6],
                         ["main", "left", "touch", "shared", "right", "recurse"])

    def test_a_program_linked_in_that_order_takes_fewer_major_faults(self):
        """It calls one in 64 of its functions, which are C++ and 16 KB each."""
        source = "".join(f'void step{n}(int) {{ asm volatile("jmp 1f; .skip 16000; 1:"); }}\n'
                         for n in range(2560))
        calls = "".join(f"step{n * 7 % 40 * 64}(0);" for n in range(40))
        (self.dir / "big.cc").write_text(f"{source}int main() {{ {calls} }}\n")
        self.command("g++", "-c", "-ffunction-sections", "big.cc")
        self.command("gcc", "-fuse-ld=lld", "big.o", "-o", "plain")
        self.record_cold("plain", "./plain")
        self.faultline("export", "--format", "symbol-order", "-i", "cold.data", "-o", "order")
        steps = [name for name in (self.dir / "order").read_text().split() if "step" in name]
        called = [f"step{n * 7 % 40 * 64}" for n in range(40)]
        expected = [f"_Z{len(name)}{name}i" for name in called]
        self.assertEqual(steps, [name for name in expected if name in steps])
        self.assertGreater(len(steps), 35)
        self.command("gcc", "-fuse-ld=lld", "-Wl,--symbol-ordering-file=order", "big.o", "-o",
                     "ordered")
        self.evict("ordered")
        self.assertLess(self.major_faults("./ordered"), self.major_faults("./plain") / 2)
