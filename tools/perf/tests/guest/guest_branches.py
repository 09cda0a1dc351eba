# SPDX-License-Identifier: GPL-2.0-only
"""Branch traces, from record to script and report, and in perf."""

import re
import shutil
from collections import Counter

import harness
import pt_traces
from tracer_pmus import Cpu

SINKS = ("aux", "samples")
ROW = [("parse_row", "parse_field")] * 100 + [("parse_row", "run")]


def bare():
    return harness.workload("branching.c", "-O0", "-DBARE", "-nostdlib", "-static-pie")


class TestCase(harness.TestCase):
    def record(self, event, text, *command, options=(), root=False):
        filters = ("--filter", text) if text else ()
        return self.faultline("record", "-N", "-e", event, *filters, *options, "--", *command,
                              root=root)

    def branches(self, tool="faultline", *options, root=False):
        output = getattr(self, tool)("script", "-F", "ip,sym,addr", *options, root=root).stdout
        return re.findall(r"^ *\w+ (\S+) => +\w+ (\S+)$", output, re.MULTILINE)

    def calls(self, root=False):
        output = self.faultline("script", "--call-trace", "-F", "tid", root=root).stdout
        return [line.split(maxsplit=1)[1] for line in output.splitlines()]


class Ranges(TestCase):
    def test_pie_after_exec_in_both_tools(self):
        launcher = shutil.copy(bare(), harness.STAGE / "launcher")
        for sink in SINKS:
            self.record(f"swtrace/@{sink}/u", f"filter parse_row @ {bare()}", launcher, bare())
            self.assertEqual(self.branches(), ROW)
            if sink == "aux":
                self.assertEqual(self.branches("perf", "--itrace=b"), ROW)
            else:
                self.assertEqual(self.perf("script", "-F", "ip,sym").stdout.split()[1::2],
                                 ["parse_row"] * 101)

    def test_library_that_is_loaded_later(self):
        library = harness.workload("branching.c", "-O0", "-shared", "-fPIC", "-Wl,-Bsymbolic")
        program = harness.workload("branching.c", "-O0")
        for sink in SINKS:
            self.record(f"swtrace/@{sink}/u", f"filter parse_row @ {library}", program, library)
            self.assertEqual(self.branches(), ROW[:100] + [("parse_row", "main")])

    def test_children_in_a_compressed_file(self):
        self.record("swtrace//u", f"filter parse_row @ {bare()}", bare(), "fork", options=["-z"])
        for tool, options in (("faultline", ()), ("perf", ("--itrace=b",))):
            tids = getattr(self, tool)("script", "-F", "tid", *options).stdout.split()
            self.assertEqual(list(Counter(tids).values()), [101, 101])

    def test_perf_decodes_every_round(self):
        self.record("swtrace//u", f"filter parse_row @ {bare()}", bare(), "long")
        self.assertEqual(Counter(self.branches("perf", "--itrace=b")), Counter(ROW * 100))

    def test_report_ranks_pairs_and_calls_do_not_pile_up(self):
        self.record("swtrace//u", f"filter parse_row @ {bare()}", bare())
        rows = self.faultline("report", "-q", "-n", "-s", "symbol_from,symbol_to").stdout
        self.assertEqual(re.findall(r"% +(\d+) +\[.\] (\w+) +\[.\] (\w+)", rows),
                         [("100", "parse_row", "parse_field"), ("1", "parse_row", "run")])
        self.assertEqual(self.calls(), ["call    parse_field"] * 100 + ["return  parse_row"])


class Triggers(TestCase):
    def test_call_trace_between_start_and_stop(self):
        self.record("swtrace/@samples/u", f"start outer @ {bare()}, stop finish @ {bare()}", bare())
        self.assertEqual(self.calls(), ["call    parse_field",
                                        "return  parse_field",
                                        "call    inner",
                                        "call        call_kernel",
                                        "return      call_kernel",
                                        "return  inner",
                                        "return  outer",
                                        "call    finish"])

    def test_limit(self):
        self.record("swtrace//u", f"start parse_row @ {bare()} limit 5", bare())
        there, back = ROW[0], ROW[0][::-1]
        self.assertEqual(self.branches(), [there, back, there, back, there])

    def test_both_ends_of_a_kernel_crossing_have_names(self):
        for sink in SINKS:
            self.record(f"swtrace/@{sink}/", f"start inner @ {bare()}", bare(), root=True)
            branches = self.branches(root=True)
            entry = branches.index(("call_kernel", "do_syscall_64"))
            # In current Linux, the way out is inlined into the way in.
            self.assertIn(branches[entry + 1], [(way_out, "call_kernel") for way_out
                                                in ("syscall_exit_to_user_mode", "do_syscall_64")])
        self.assertIn("syscall     do_syscall_64", self.calls(root=True))


class Losses(TestCase):
    def test_full_area_is_reported_and_tracing_goes_on(self):
        """The tracer is on again by the time that the 16 KiB of its area are in the file."""
        script = (f"kill -STOP $PPID; {bare()} long; kill -CONT $PPID; "
                  f"until [ $(wc -c <perf.data) -gt 16384 ]; do sleep 0.1; done; {bare()}")
        result = self.record("swtrace//u", f"filter parse_row @ {bare()}", "sh", "-c", script,
                             options=("-m", ",4"))
        self.assertIn("truncated", result.stderr)
        self.assertIn("truncated", self.faultline("script").stderr)
        branches = self.branches()
        self.assertLess(len(branches), 101 * 100)
        self.assertEqual(branches[-101:], ROW)


class AsIntelPt(pt_traces.TestCase):
    def swtraced(self, tid, *command):
        """A real program's run, as swtrace saw it."""
        self.faultline("record", "-N", "-e", "swtrace//u", "-m", ",8M", "--", *command, root=True)
        events = self.faultline("script", "--show-mmap-events", "-F", "ip,addr", root=True)
        self.assertNotIn("truncated", events.stderr)
        found = re.search(rf"\[(\w+)\((\w+)\) @ (\w+) .* r-xp {command[0]}$", events.stdout, re.M)
        branches = [(int(source, 16), int(target, 16)) for source, target
                    in re.findall(r"^ *(\w+) => +(\w+)$", events.stdout, re.MULTILINE)]
        (self.dir / "perf.data").unlink()
        run = pt_traces.Run(tid, command[0], tuple(int(each, 16) for each in found.groups()))
        return run.follow(branches), [each for each in branches if run.instruction(each[0])]

    def test_real_programs_decode_to_the_branches_that_they_took(self):
        """Each is filtered to its own code, and they take turns on one CPU."""
        runs = [self.swtraced(5_000_001, "/usr/bin/seq", "-w", "1", "20"),
                self.swtraced(5_000_002, "/usr/bin/basename", "-a", "a/b", "c/d")]
        tracer = pt_traces.Tracer(Cpu(), 256).take_turns([run for run, _ in runs], 211)
        for run, original in runs:
            self.assertGreater(len(original), 50)
            self.assert_same([(source, target) for tid, source, target in tracer.branches
                              if tid == run.tid and source and target], original)
        self.record([tracer.cpu])
        self.assert_both_decode(tracer.branches)

        tracer = pt_traces.Tracer(Cpu()).run_with_overflow(runs[0][0])
        self.record([tracer.cpu])
        self.assert_both_decode(tracer.branches)
