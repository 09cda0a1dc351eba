# SPDX-License-Identifier: GPL-2.0-only
"""Files that need root or tracefs to make: tracepoints, kernel stacks, a kill and a full disk."""

import subprocess

import harness

EVENTS = "exceptions:page_fault_exit,sched:sched_switch,sched:sched_process_exec"


class Tracepoints(harness.TestCase):
    def run_as_root(self, *command, **options):
        return self.command(*command, root=True, **options)

    def read_with_both(self, *options, status=0):
        theirs, ours = (self.run_as_root(tool, "script", "-f", "-i", "perf.data", *options,
                                         status=expected)
                        for tool, expected in (("perf", 0), (harness.FAULTLINE, status)))
        self.assertEqual(theirs.stderr, "")
        self.assertEqual(ours.stdout.split("\n"), theirs.stdout.split("\n"))
        return ours.stdout

    def record(self, tool, output, *options):
        with open(self.dir / "perf.data" if output == "-" else "/dev/null", "wb") as stdout:
            self.run_as_root(tool, "record", "-q", "-N", "--no-bpf-event", "-e", EVENTS, "-o",
                             output, *options, "sleep", "0.01", stdout=stdout)

    def test_each_tool_reads_the_others_file_and_pipe(self):
        for tool in (harness.FAULTLINE, "perf"):
            for output in ("perf.data", "-"):
                with self.subTest(tool=str(tool), output=output):
                    self.record(tool, output)
                    text = self.read_with_both()
                    for part in ("duration=", "prev_comm=sleep", "filename=/"):
                        self.assertIn(part, text)

    def test_kernel_stacks(self):
        self.record(harness.FAULTLINE, "perf.data", "-g")
        text = self.read_with_both("-S", "__schedule", "--max-stack", "4")
        self.assertRegex(text, r"\n\tffff\w+ schedule\+0x\w+ \(\[kernel.kallsyms\]\)\n")

    def test_a_killed_recorder_leaves_tracepoint_fields(self):
        tool = self.start(harness.FAULTLINE, "record", "-N", "-e", EVENTS, "sh", "-c",
                          "/bin/true; read _", stdin=subprocess.PIPE, root=True)
        self.wait_for(lambda: "filename=/bin/true" in self.run_as_root(
            harness.FAULTLINE, "script", "-F", "trace", status=None).stdout)
        tool.kill()
        tool.wait()
        text = self.read_with_both("-F", "trace:event,trace", status=3)
        for part in ("duration=", "filename=/bin/true"):
            self.assertIn(part, text)

    def test_a_full_disk_keeps_what_was_written(self):
        self.run_as_root("mount", "-t", "tmpfs", "-o", "size=200k", "small", self.dir)
        self.addCleanup(self.run_as_root, "umount", self.dir, cwd="/")
        result = self.run_as_root(harness.FAULTLINE, "record", "-N", "-e", EVENTS, "-o",
                                  "perf.data", "sh", "-c", "while :; do /bin/true; done", status=1)
        self.assertIn("No space left on device", result.stderr)
        self.assertGreater(self.read_with_both(status=3).count("duration="), 300)
