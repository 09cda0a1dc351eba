# SPDX-License-Identifier: GPL-2.0-only
"""script and report on made-up branch traces and branch stacks."""

import re

import harness
from synthetic import ADDR, BASIC, BRANCH_STACK, Event, Recording

BASE = 0x10000000
TRACER = 20
KERNEL = 0xffffffff81000000


class Branches(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.workload("branching.c", "-O0", "-DBARE", "-nostdlib", "-static-pie")
        code = self.command("objdump", "-d", "--no-show-raw-insn", self.program).stdout
        self.starts, self.places = {}, {}
        for start, name, body in re.findall(r"^(\w+) <(\w+)>:\n(.*?)\n$", code + "\n", re.M | re.S):
            self.starts[name] = BASE + int(start, 16)
            for address, operation in re.findall(r"^ +(\w+):\t(\w+)", body, re.M):
                self.places.setdefault((name, operation), BASE + int(address, 16))

    def call(self, caller, callee):
        return self.places[caller, "call"], self.starts[callee]

    def back(self, callee, caller):
        return self.places[callee, "ret"], self.places[caller, "call"] + 5

    def prologue(self, recording):
        return [recording.comm(b"app"), recording.mmap(BASE, 1 << 16, bytes(self.program))]

    def write_trace(self, branches, order="<", cut=0):
        made = Recording([Event(1, TRACER, sample_type=BASIC | ADDR)], order)
        info = made.record(70, made.pack("II", 2, 0) + made.words(TRACER, 0, 1, 0, 1, 0))
        payload = b"".join(made.words(*branch, 0) for branch in [*branches, (0, 0)])
        chunk = made.record(71, made.pack("3Q4I", len(payload), 0, 5000, 0, 7, 1, 7)) + payload
        data = made.pipe([info, *self.prologue(made), chunk])
        (self.dir / "perf.data").write_bytes(data[:len(data) - cut])

    def lines(self, *arguments, **options):
        return [" ".join(line.split())
                for line in self.faultline(*arguments, **options).stdout.splitlines() if line]

    def test_kinds_and_ends_in_either_byte_order(self):
        syscall = self.places["call_kernel", "syscall"]
        branches = [(0, self.starts["inner"]), self.call("inner", "call_kernel"), (syscall, KERNEL),
                    (KERNEL, syscall + 2), self.back("call_kernel", "inner"),
                    (self.starts["inner"], 0)]
        for order in "<>":
            self.write_trace(branches, order)
            self.assertEqual(self.lines("script", "-F", "misc,flags,ip,addr"), [
                f"{kind} {source:x} => {target:x}" for kind, (source, target) in zip(
                    ("U tr strt", "U call", "U syscall", "K sysret", "U return", "U tr end"),
                    branches)])
        self.assertRegex(self.lines("script")[1],
                         r"^app 7 .* inner\+0x\w+ \(.*\) => \w+ call_kernel\+0x0 \(.*branching\)$")

    def test_call_trace_recovers_from_hidden_returns(self):
        self.write_trace([self.call("run", "outer"), self.call("outer", "inner"),
                          self.call("inner", "call_kernel"), self.call("outer", "parse_field"),
                          self.back("parse_field", "outer"), self.back("outer", "run")])
        output = self.faultline("script", "--call-trace", "-F", "tid").stdout
        self.assertEqual([line[6:] for line in output.splitlines()], [
            "call    outer",
            "call        inner",
            "call            call_kernel",
            "call        parse_field",
            "return      parse_field",
            "return  outer"])

    def test_chunk_that_is_cut_short(self):
        self.write_trace([self.call("run", "outer")], cut=8)
        self.assertIn("cut short", self.faultline("script", status=3).stderr)

    def test_call_trace_needs_a_trace(self):
        made = Recording()
        (self.dir / "perf.data").write_bytes(made.file([made.sample(1)]))
        self.assertIn("no branch trace", self.faultline("script", "--call-trace", status=1).stderr)

    def test_report_ranks_pairs_of_traces_and_of_stacks(self):
        branches = [self.call("run", "outer")] + [self.call("outer", "inner")] * 3
        report = ("report", "-q", "-s", "symbol_from,symbol_to")
        wanted = ["75.00% [.] outer [.] inner", "25.00% [.] run [.] outer"]
        self.write_trace([(0, BASE), *branches])
        self.assertEqual(self.lines(*report), wanted)

        made = Recording([Event(1, sample_type=BASIC | BRANCH_STACK)])
        stack = made.words(len(branches)) + b"".join(made.branch(*pair) for pair in branches)
        (self.dir / "perf.data").write_bytes(
            made.file([*self.prologue(made), made.sample(1, BASE, stack)]))
        self.assertEqual(self.lines(*report), wanted)
