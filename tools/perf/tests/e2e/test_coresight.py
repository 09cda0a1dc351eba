# SPDX-License-Identifier: GPL-2.0-only
"""CoreSight from record to script, with traces of traced_arm64.S that are written out here."""

import itertools
import random
import re
import struct

import etm_traces as etm
import harness
import pt_traces
import tracer_pmus
from etm_traces import NOT_TAKEN, TAKEN
from tracer_pmus import CPUS, Cpu

BASE, OUTSIDE = 0x5500000000, 0x7f00001000
FIRST, SECOND = 5_000_001, 5_000_002

FIELD = [("row_call", "parse_field"), ("field_end", "row_count")]
AGAIN = [("row_branch", "row_call")]
BRANCHES = [("0", "main"), ("main", "parse_row"), *(FIELD + AGAIN) * 2, *FIELD,
            ("row_end", "main_syscall"), ("main_syscall", "0"), ("0", "main_end"),
            ("main_end", "0")]


class TestCase(pt_traces.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.workload(
            "traced_arm64.S", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib",
            "-Wl,-Bsymbolic,-z,separate-loadable-segments", compiler="clang")
        lines = self.command("nm", self.program).stdout
        self.at = {name: BASE + int(value, 16)
                   for value, name in re.findall(r"^(\w+) [tT] (\w+)$", lines, re.MULTILINE)}
        self.at["0"] = 0

    def packets(self, tid, start=b""):
        at = self.at
        field = TAKEN + TAKEN + etm.address(at["row_count"])
        return (etm.SYNC + start + etm.context(at["main"], tid) + TAKEN
                + (field + TAKEN) * 2 + field + NOT_TAKEN + TAKEN + etm.address(at["main_syscall"])
                + etm.system_call(at["main_end"]) + etm.context(at["main_end"], tid) + TAKEN)

    def expected(self, *tids):
        return [(tid, self.at[source], self.at[target])
                for tid in tids for source, target in BRANCHES]

    def run_on(self, cpu, tid, packets, raw=False):
        cpu.switch_in(tid)
        cpu.execute(tid, self.program, BASE, 1 << 20, 0)
        cpu.trace += packets if raw else b"".join(etm.frames(cpu.number, packets))
        cpu.switch_out(tid, etm.RAW if raw else 0)
        return cpu

    def record(self, cpus, *options, **how):
        return super().record(cpus, *options, event="cs_etm/@tmc_etr0/u", **how)

    def assert_both_decode(self, expected):
        """perf 6.1 drops the last branch of a buffer, and never knows an ETM's time."""
        self.assertEqual(self.branches(), expected)
        last = self.at["main_end"]
        self.assertEqual([each for each in self.branches("perf") if each[1] != last],
                         [each for each in expected if each[1] != last])

    def record_two_threads(self, raw=False, start=lambda cpu: etm.timestamp(cpu.time + 5000)):
        cpu = Cpu()
        for tid in (FIRST, SECOND):
            self.run_on(cpu, tid, self.packets(tid, start(cpu)) + etm.timestamp(cpu.time + 5500),
                        raw)
            cpu.time += 10000
        self.record([cpu])


class Decoding(TestCase):
    def test_etmv4_in_frames(self):
        self.record_two_threads()
        self.assert_both_decode(self.expected(FIRST, SECOND))
        text = self.faultline("script", "--itrace=b", "-F", "flags,ip,sym").stdout
        self.assertEqual([line.split()[0] for line in text.splitlines()[1:5]],
                         ["call", "call", "return", "jcc"])

    def test_ete_without_frames(self):
        tracer_pmus.write_sysfs(self.dir / "sys",
                                {"cs_etm": tracer_pmus.coresight(tracer_pmus.ETE)})
        self.record_two_threads(raw=True)
        self.assert_both_decode(self.expected(FIRST, SECOND))

    def test_times_of_the_virtual_counter(self):
        tracer_pmus.write_sysfs(self.dir / "sys", {
            "cs_etm": tracer_pmus.coresight({**tracer_pmus.ETE, "ts_source": 1})})
        self.record_two_threads(raw=True)
        self.assertEqual(self.branches(), self.expected(FIRST, SECOND))
        times = self.faultline("script", "--itrace=b", "--ns", "-F", "time").stdout.split()
        self.assertEqual([times[0], times[len(BRANCHES)]],
                         ["100000000.000005000:", "100000000.000021000:"])

    def test_one_sink_mixes_two_cpus_whose_ids_the_driver_chose(self):
        if len(CPUS) < 2:
            self.skipTest("it needs two CPUs")
        cpus = [Cpu(0), Cpu(1)]
        for cpu, tid in zip(cpus, (FIRST, SECOND)):
            cpu.record(21, tid, struct.pack("<Q", 0x10 + 2 * (20 + cpu.number)))
            cpu.execute(tid, self.program, BASE, 1 << 20, 0)
        mixed = zip(etm.frames(20, self.packets(FIRST)), etm.frames(21, self.packets(SECOND)))
        cpus[1].trace += b"".join(itertools.chain(*mixed))
        cpus[1].switch_out(SECOND)
        self.record(cpus)
        self.assertEqual(sorted(self.branches(), key=lambda each: each[0]),
                         self.expected(FIRST, SECOND))

    def test_instructions_calls_and_packets(self):
        self.record_two_threads()
        text = self.faultline("script", "--insn-trace", "-F", "ip,insn").stdout
        self.assertEqual(len(text.splitlines()), 2 * (3 + 2 + 3 * 5))
        self.assertIn(f"{self.at['parse_field']:x} insn: 20 00 00 f9", text)
        calls = self.faultline("script", "--call-trace", "-F", "tid").stdout
        self.assertIn("call        parse_field\n", calls)
        ours, theirs = (re.findall(r"^\tIdx:.*", tool("report", "-D").stdout, re.MULTILINE)
                        for tool in (self.faultline, self.perf))
        self.assertGreater(len(ours), 40)
        self.assertEqual(ours, theirs)

    def test_snapshot_of_an_area_that_has_wrapped(self):
        cpu = Cpu()
        for _ in range(60):
            self.run_on(cpu, FIRST, self.packets(FIRST))
        self.record([cpu], "-Se", "-m", ",1", env={"TRACER_STEP": str(1 << 20)})
        runs = 4096 // (len(cpu.trace) // 60)
        self.assertEqual(self.branches(), self.expected(*[FIRST] * runs))


class Gaps(TestCase):
    def decode(self, middle):
        """The run is cut short by @middle, and another follows."""
        packets = etm.SYNC + etm.context(self.at["main"], FIRST) + TAKEN + TAKEN + middle
        self.record([self.run_on(Cpu(), FIRST, packets + self.packets(FIRST))])
        self.assertEqual(self.branches()[-len(BRANCHES):], self.expected(FIRST))
        return re.findall(r"code (\d+): ", self.faultline("script", "--itrace=e").stdout)

    def test_overflow(self):
        self.assertEqual(self.decode(etm.OVERFLOW), ["7"])

    def test_code_that_no_file_has(self):
        self.assertEqual(self.decode(TAKEN + etm.address(OUTSIDE) + TAKEN), ["5"])

    def test_bad_packet(self):
        self.assertEqual(self.decode(b"\x00\x77"), ["3"])

    def test_damage_never_crashes_or_hangs(self):
        choose = random.Random(2)
        for raw in (False, True):
            self.record_two_threads(raw)
            whole = (self.dir / "perf.data").read_bytes()
            start = whole.index(struct.pack("<Q", 0x4040404040404040))
            for _ in range(20):
                damaged = bytearray(whole)
                for _ in range(choose.choice((1, 5, 40))):
                    damaged[choose.randrange(start, start + 1600)] = choose.randrange(256)
                (self.dir / "damaged").write_bytes(damaged)
                for command in (("script", "--itrace=bei9i"), ("report", "-D")):
                    self.faultline(*command, "-i", "damaged", status=None)
