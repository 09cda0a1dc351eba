# SPDX-License-Identifier: GPL-2.0-only
"""`trace` on real system calls. They run as root in the guest."""

import re

import faulting
import harness


def program():
    return harness.workload("calling.c", "-O0")


def counts(summary):
    """The calls and errors of each row."""
    return {name: (int(calls), int(errors))
            for name, calls, errors in re.findall(r"^   (\w+) +(\d+) +(\d+) ", summary, re.M)}


class Syscalls(faulting.TestCase):
    def trace(self, *arguments):
        return self.faultline("trace", *arguments, "--", program(), root=True)

    def calls(self, text):
        """The lines without their times, threads and padding."""
        return [re.sub(" +", " ", line) for line in re.findall(r"\): calling/\d+ +(.*)", text)]

    def straced(self):
        """What counts() should give. A live `perf trace` is no oracle: it drops calls unsaid."""
        table = self.command("strace", "-c", "-U", "calls,errors,name", program(), root=True).stderr
        return {name: (int(calls), int(errors or 0))
                for calls, errors, name in re.findall(r"^ *(\d+) +(\d*) (\w+)$", table, re.M)
                if name != "total"}

    def test_lines_and_summary(self):
        result = self.trace("-S", "--errno-summary", "-F", "all")
        memory, calls = faulting.told(result.stdout)["memory"], self.calls(result.stderr)
        self.assertEqual(sum(bool(re.fullmatch(r"getppid\(\) = \d+", call)) for call in calls), 7)
        # The first of the three is in two parts, around the fault that reads its path.
        self.assertRegex("\n".join(calls),
                         r"(openat\(dfd: CWD, filename: 0x\w+, flags: WRONLY\|CREAT, mode: 0640\) "
                         r"= -1 ENOENT \(No such file or directory\)\n){2}")
        self.assertIn("mmap(len: 20480, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: -1) = "
                      f"{memory:#x}", calls)
        self.assertIn("rt_sigreturn() = 0", calls)
        self.assertRegex(calls[-1], r"exit_group\(\)+ = \?")

        start = calls.index(f"read(fd: 77, buf: {memory:#x}, count: 20480) ...")
        self.assertEqual([call.split(" => ")[1] for call in calls[start + 1:start + 6]],
                         [f"//anon@{memory + page * 4096:#x} (dk)" for page in range(5)])
        self.assertEqual(calls[start + 6], "... [continued]: read()) = 20480")

        self.assertEqual(counts(result.stderr), self.straced())

    def test_choices_and_stacks(self):
        for mode in ("live", "dwarf"):
            text = self.trace("-e", "getpp*,dup2", "--call-graph", mode).stderr
            self.assertEqual([call.split("(")[0] for call in self.calls(text)],
                             ["getppid"] * 7 + ["dup2"])
            stacks = re.findall(r"= \d+\n +syscall .*\n +ask_parent .*\n +main ", text)
            self.assertEqual(len(stacks), 7, text)

    def test_slow_calls_of_a_running_process(self):
        process = self.stepping(program(), "wait")
        self.expect(process, "ready")
        tool = self.attach(process, "trace", "--duration", 199, "-e", "!read", root=True)
        self.resume(process)
        self.finish(process)
        text = self.finish(tool).stderr
        slow = re.findall(r"\( *([\d.]+) ms\): calling/\d+ (\w+)", text)
        self.assertIn("clock_nanosleep", [name for _, name in slow], text)
        self.assertGreaterEqual(min(float(ms) for ms, _ in slow), 199)

    def test_a_recording_of_perfs(self):
        self.perf("record", "-N", "--no-bpf-event", "-o", "perf.data", "-e", "raw_syscalls:*",
                  program(), root=True)
        ours = counts(self.faultline("trace", "-i", "perf.data", "-s", root=True).stderr)
        theirs = counts(self.perf("trace", "-i", "perf.data", "-s", root=True).stderr)
        self.assertEqual(ours["getppid"], (7, 0))
        # perf misses the end of this one, which has no number.
        self.assertEqual(ours.pop("rt_sigreturn"), (1, 0))
        self.assertEqual(ours, theirs)

    def test_a_user_is_told_and_gets_faults(self):
        text = self.faultline("trace", "--", program()).stderr
        self.assertRegex(text, "not system calls: .* closed to this user.\nRun as root")
        self.assertIn(" minfault [", text)
