# SPDX-License-Identifier: GPL-2.0-only
"""Intel PT from record to script and report, with traces that are encoded from real runs."""

import functools
import random
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import harness
import pt_traces
from pt_traces import PSB_BYTES, Tracer
from stacks import symbols_of
from tracer_pmus import CPUS, Cpu

BASE = 0x5500000000
FIRST, SECOND = 5_000_001, 5_000_002


@functools.cache
def stepped(tid, *command):
    return pt_traces.stepped(Path(tempfile.mkdtemp(dir=harness.STAGE)), tid, *command)


def sorting():
    """Most of this run is a static program's C library."""
    return stepped(FIRST, harness.workload("sorting.c", "-O1", "-g", "-static-pie"), "100")


def bare():
    return stepped(SECOND, harness.workload("branching.c", "-O0", "-DBARE", "-nostdlib",
                                            "-static-pie"))


def traced(*runs, turn=1 << 30, **options):
    return Tracer(Cpu(), **options).take_turns(runs, turn)


class Decoding(pt_traces.TestCase):
    def test_two_threads_take_turns_on_one_cpu(self):
        tracer = traced(sorting(), bare(), turn=97, psb_period=256)
        self.record([tracer.cpu])
        self.assert_both_decode(tracer.branches)
        times = [self.faultline("script", "--itrace=b", "--ns", "-F", "comm,cpu,time"),
                 self.perf("script", "--itrace=b", "--ns", "-F", "comm,cpu,time,flags")]
        ours, theirs = ([line.split()[:3] for line, branch
                         in zip(each.stdout.splitlines(), tracer.branches) if not branch[1]]
                        for each in times)
        self.assert_same(ours, theirs)

    def test_a_thread_moves_between_cpus(self):
        if len(CPUS) < 2:
            self.skipTest("it needs two CPUs")
        run, tracers, expected = sorting(), [Tracer(Cpu(0)), Tracer(Cpu(1))], []
        for number, start in enumerate(range(0, len(run.path), 1000)):
            tracer = tracers[number % 2]
            tracer.cpu.time, tracer.branches = max(each.cpu.time for each in tracers), expected
            tracer.switch_in(run, start)
            tracer.run(run, start, start + 1000)
            tracer.switch_out(run, start + 1000)
        self.record([tracer.cpu for tracer in tracers])
        self.assert_both_decode(expected)

    def test_exec_puts_other_code_at_the_same_address(self):
        first, second = bare(), sorting()
        shift = first.mapping[0] - second.mapping[0]
        second = replace(second, tid=first.tid, mapping=(first.mapping[0], *second.mapping[1:]),
                         path=[ip + shift for ip in second.path])
        tracer = traced(first, second)
        self.record([tracer.cpu])
        self.assert_both_decode(tracer.branches)

    def test_a_trace_of_many_windows(self):
        """The decoder reads 64 KiB at a time."""
        tracer = traced(*[sorting()] * 4, psb_period=20)
        self.assertGreater(len(tracer.cpu.trace), 4 << 16)
        self.record([tracer.cpu], "-m", ",4M", "-z")
        self.assert_same(self.branches(), tracer.branches)

    def test_through_a_pipe(self):
        tracer = traced(sorting(), bare(), turn=500)
        with open(self.dir / "piped", "w") as piped:
            self.record([tracer.cpu], "-o", "-", stdout=piped)
        for tool in ("faultline", "perf"):
            self.assert_same(self.branches(tool, "b", "-i", "-",
                                           stdin=self.start("cat", "piped").stdout),
                             tracer.branches)

    def test_filter_ranges(self):
        lines = self.command("nm", "-S", bare().program).stdout
        start, size = (int(n, 16) for n in re.search(r"(\w+) (\w+) T parse_row", lines).groups())
        tracer = traced(replace(bare(), ranges=[range(start, start + size)]))
        self.record([tracer.cpu], "--filter", f"filter parse_row @ {bare().program}")
        self.assertEqual((self.dir / "filter").read_text(),
                         f"filter {start:#x}/{size:#x}@{bare().program}")
        self.assertEqual(len(tracer.branches), 2 * 101)
        self.assert_both_decode(tracer.branches)


class Choices(pt_traces.TestCase):
    def setUp(self):
        super().setUp()
        self.tracer = traced(bare())
        self.record([self.tracer.cpu])

    def assert_as_perf(self, *arguments):
        theirs = self.perf(*arguments).stdout
        self.assertTrue(theirs)
        self.assert_same([line.split() for line in self.faultline(*arguments).stdout.splitlines()],
                         [line.split() for line in theirs.splitlines()])

    def test_calls_and_returns(self):
        for letters in ("b", "c", "r", "cr"):
            with self.subTest(letters):
                self.assert_as_perf("script", f"--itrace={letters}", "-F",
                                    "comm,tid,event,flags,ip,sym,addr")

    def test_instructions(self):
        self.assert_as_perf("script", "--itrace=i1i", "-F", "period,ip,sym,insnlen,insn")
        self.assert_as_perf("script", "--itrace=i7i", "-F", "period,event,ip")
        text = self.faultline("script", "--insn-trace", "-F", "ip").stdout
        self.assert_same([int(line.split()[0], 16) for line in text.splitlines()],
                         self.tracer.instructions)

    def test_call_trace_is_nested(self):
        text = self.faultline("script", "--call-trace", "-F", "tid").stdout
        calls = [line.split(maxsplit=1)[1] for line in text.splitlines()]
        self.assertEqual(calls[:4], ["tr strt _start", "call    run", "call        parse_row",
                                     "call            parse_field"])

    def test_report_counts_instructions_and_branches(self):
        for letters in ("i1i", "b"):
            arguments = ("report", "--stdio", "-n", f"--itrace={letters}", "-s", "sym",
                         "--no-branch-stack")
            ours, theirs = ({name: int(count) for count, name
                             in re.findall(r"% +(\d+) +\[.\] ([a-z_]+)", tool(*arguments).stdout)}
                            for tool in (self.faultline, self.perf))
            self.assertGreaterEqual(ours["parse_field"], 101)
            self.assertEqual(ours, theirs)

    def test_no_itrace_and_a_wrong_letter(self):
        self.assertEqual(self.faultline("script", "--no-itrace").stdout, "")
        self.assertIn("there is no 'z' here",
                      self.faultline("script", "--itrace=bz", status=2).stderr)


class Gaps(pt_traces.TestCase):
    def gaps(self):
        result = self.faultline("script", "--itrace=e")
        return re.findall(r"code (\d+): ", result.stdout), result.stderr

    def test_overflow(self):
        tracer = Tracer(Cpu()).run_with_overflow(sorting())
        self.record([tracer.cpu])
        self.assert_both_decode(tracer.branches)
        codes, notes = self.gaps()
        self.assertEqual(codes, ["7"])
        self.assertIn("1 gap where the tracer overflowed", notes)

    def test_missing_binary_spares_the_next_thread(self):
        tracer = traced(sorting(), bare(), turn=100)
        name = sorting().program.encode()
        tracer.cpu.records = tracer.cpu.records.replace(name, name[:-1] + b"?")
        self.record([tracer.cpu])
        self.assert_same([each for each in self.branches() if each[0] == SECOND],
                         [each for each in tracer.branches if each[0] == SECOND])
        self.assertEqual(set(self.gaps()[0]), {"5"})

    def test_decoding_goes_on_after_a_bad_packet(self):
        tracer = traced(sorting(), psb_period=256)
        at = tracer.cpu.trace.index(PSB_BYTES, len(tracer.cpu.trace) // 2)
        tracer.cpu.trace[at:at + 16] = b"\x02\xff" * 8
        self.record([tracer.cpu])
        found, third = self.branches(), len(tracer.branches) // 4
        self.assert_same(found[:third], tracer.branches[:third])
        self.assert_same(found[-third:], tracer.branches[-third:])
        self.assertLess(len(found), len(tracer.branches))
        self.assertEqual(self.gaps()[0], ["3"])

    def test_a_jump_to_itself_is_a_gap_and_no_hang(self):
        program = harness.workload("endless.S", "-nostdlib", "-static-pie")
        start = symbols_of(self, program)["_start"]
        run = pt_traces.Run(FIRST, str(program), (BASE, 1 << 16, 0), [BASE + start] * 2)
        tracer = Tracer(Cpu())
        tracer.switch_in(run, 0)
        tracer.run(run, 0, 1)
        tracer.put_ip(pt_traces.TIP, BASE)
        tracer.cpu.switch_out(FIRST)
        self.record([tracer.cpu])
        self.assertEqual(self.gaps()[0], ["10"])

    def test_full_area_is_told(self):
        tracer = traced(bare())
        tracer.cpu.switch_out(SECOND, flags=1)
        self.assertIn("truncated", self.record([tracer.cpu]).stderr)
        self.assertEqual(self.gaps()[0], ["8"])

    def test_damage_never_crashes_or_hangs(self):
        tracer = traced(sorting(), bare(), turn=2000, psb_period=128)
        self.record([tracer.cpu])
        whole = (self.dir / "perf.data").read_bytes()
        start, choose = whole.index(PSB_BYTES), random.Random(1)
        for number in range(30):
            damaged = bytearray(whole[:choose.randrange(start, len(whole))] if number < 6
                                else whole)
            for _ in range(choose.choice((1, 10, 200))):
                damaged[choose.randrange(start - 200, len(damaged))] = choose.randrange(256)
            (self.dir / "damaged").write_bytes(damaged)
            for command in (("script", "--itrace=bei9i"), ("report", "-D"))[:1 + (number % 3 == 0)]:
                self.faultline(*command, "-i", "damaged", status=None)


class Snapshots(pt_traces.TestCase):
    def test_the_end_of_an_area_that_has_wrapped(self):
        tracer = traced(*[sorting()] * 3, psb_period=256)
        self.assertGreater(len(tracer.cpu.trace), 8192)
        self.record([tracer.cpu], "-Se", "-m", ",1", env={"TRACER_STEP": str(1 << 20)})
        found = self.branches()
        self.assertTrue(500 < len(found) < len(tracer.branches) / 2)
        self.assert_same(found[1:], tracer.branches[1 - len(found):])
        self.assert_same(found[1:], self.branches("perf")[1 - len(found):])

    def test_two_that_overlap_give_each_branch_once(self):
        tracer = traced(sorting(), psb_period=256)
        step = len(tracer.cpu.trace) // 2 + 1
        script = ("kill -USR2 $PPID; until grep -qa \"$(printf '\\2\\202\\2\\202')\" perf.data; "
                  "do sleep 0.1; done")
        self.record([tracer.cpu], "-Se", command=("sh", "-c", script),
                    env={"TRACER_STEP": str(step)})
        self.assertEqual(self.faultline("report", "-D").stdout.count("Processor Trace data"), 2)
        self.assert_same(self.branches(), tracer.branches)

    def test_without_a_signal_nothing_is_saved(self):
        self.assertIn("no snapshot was taken", self.record([traced(bare()).cpu], "-S").stderr)
        self.assertEqual(self.branches(), [])
