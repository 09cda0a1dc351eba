# SPDX-License-Identifier: GPL-2.0-only
"""`faultline trace -F` on the running kernel, without privilege."""

import faulting
import harness


class Trace(faulting.TestCase):
    def trace(self, *arguments):
        result = self.faultline("trace", "--no-syscalls", *arguments)
        return self.trace_lines(result.stderr), faulting.told(result.stdout)

    def of(self, lines, function):
        return [line for line in lines if line["function"] == function]

    def test_every_fault_is_a_line_with_its_duration(self):
        lines, told = self.trace("-F", "all", "--", faulting.program(), "three-kinds")
        self.assertEqual(len(self.of(lines, "copy_on_write")), 500)
        touches = self.of(lines, "first_touch")
        first = int(touches[0]["offset"], 16)
        self.assertEqual([(line["comm"], line["kind"], line["mapping"], int(line["offset"], 16),
                           line["type"]) for line in touches],
                         [("faulting", "min", "//anon", first + i * 4096, "d.")
                          for i in range(3000)])
        waits = self.of(lines, "wait_for_page")
        self.assertEqual(len(waits), 20)
        self.assert_near_own_clock([float(line["ms"]) * 1e6 for line in waits], told)
        self.assertEqual(lines[0]["time"], "0.000")

    def test_major_or_minor(self):
        for flags, cached, read in ((["-F", "maj"], 0, 6), (["-F"], 0, 6), (["--pf=min"], 6, 0)):
            (self.dir / "data.bin").unlink(missing_ok=True)
            lines, _ = self.trace(*flags, "--", faulting.program(), "files", 6)
            self.assertEqual(len(self.of(lines, "read_cached")), cached)
            self.assertEqual([(line["kind"], line["mapping"], int(line["offset"], 16))
                              for line in self.of(lines, "read_from_disk")],
                             [("maj", f"{self.dir}/data.bin", (7 + i) << 21) for i in range(read)])

    def test_duration(self):
        lines, _ = self.trace("-F", "all", "--duration", "4.5", faulting.program(), "three-kinds")
        self.assertEqual(len(self.of(lines, "wait_for_page")), 20)
        self.assertGreaterEqual(min(float(line["ms"]) for line in lines), 4.5)

    def test_lines_come_while_the_program_runs(self):
        process = self.stepping(faulting.program(), "on-request", 3)
        self.expect(process, "ready")
        tool = self.attach(process, "trace", "-F", "all", "--no-syscalls")
        self.resume(process)
        seen = 0
        while seen < 3:
            line = tool.stderr.readline()
            self.assertTrue(line)
            seen += "first_touch" in line
        self.assertIsNone(process.poll())

    def test_output_file_and_limit(self):
        self.trace("-F", "all", "-o", "lines", "--max-events=7", faulting.program(), "touches", 50)
        self.assertEqual(len(self.trace_lines((self.dir / "lines").read_text())), 7)

    def test_a_recording(self):
        self.scenario("touches", 42, "-o", "f.data")
        lines, _ = self.trace("-F", "min", "-i", "f.data")
        self.assertEqual(len(self.of(lines, "first_touch")), 42)

    def test_stacks(self):
        result = self.faultline("trace", "-F", "all", "--call-graph=fp", faulting.program(),
                                "touches", 1)
        self.assertRegex(result.stderr,
                         r"\[first_touch\+.*\n +first_touch \(.*\)\n +touches \(.*\)\n +main ")

    def test_it_says_what_it_leaves_out(self):
        result = self.faultline("trace", "-F", "all", "--source=software", faulting.program(),
                                "segfaults", 4)
        self.assertIn("not system calls", result.stderr)
        self.assertIn("4 faults are not listed", result.stderr)
        self.assertIn("-F all", self.faultline("trace", "--no-syscalls", "true", status=2).stderr)
        self.assertIn("--sched", self.faultline("trace", "--sched", "true", status=2).stderr)

    def test_a_closed_pipe_ends_it(self):
        tool = self.start(harness.FAULTLINE, "trace", "-F", "all", faulting.program(), "storm",
                          10**12)
        tool.stderr.readline()
        tool.stderr.close()
        self.assertEqual(tool.wait(timeout=120), 1)
