# SPDX-License-Identifier: GPL-2.0-only
"""Turns what a program did into the Intel PT trace that it would leave, with libipt's encoder."""

import ctypes
import functools
import re
import struct
import subprocess
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import harness
import tracer_pmus

# These are values of libipt's enum pt_packet_type.
PSB, PSBEND, FUP, TIP, TIP_PGE, TIP_PGD, TNT_8 = range(3, 10)
MODE, TSC, OVF = 11, 15, 20

PSB_BYTES = b"\x02\x82" * 8


class Encoder:
    def __init__(self):
        self.library = ctypes.CDLL("libipt.so.2")
        self.library.pt_alloc_encoder.restype = ctypes.c_void_p
        self.buffer = ctypes.create_string_buffer(64)
        begin = ctypes.addressof(self.buffer)
        config = struct.pack("3Q", 24, begin, begin + len(self.buffer))
        self.encoder = ctypes.c_void_p(self.library.pt_alloc_encoder(config))

    @functools.cache
    def packet(self, kind, first=0, second=0):
        """@first and @second are the two words of the payload in a struct pt_packet."""
        self.library.pt_enc_sync_set(self.encoder, ctypes.c_uint64(0))
        size = self.library.pt_enc_next(self.encoder, struct.pack("3Q16x", kind, first, second))
        assert size > 0, f"libipt cannot encode {kind}, {first:#x}, {second:#x}: error {size}"
        return self.buffer.raw[:size]


@functools.cache
def instructions_of(path):
    """Gives (size, kind) by address, from objdump. The kind is "" if it is no branch."""
    text = subprocess.check_output(["objdump", "-dw", path], text=True)
    code = {}
    for address, octets, words in re.findall(r"^ +(\w+):\t([\w ]+)\t(.*)", text, re.MULTILINE):
        found = re.search(r"\b(j\w+|call|ret|syscall)\b *(\*?)", words.split("<")[0])
        kind = "".join(found.groups()) if found else ""
        is_conditional = kind.startswith("j") and not kind.startswith("jmp")
        code[int(address, 16)] = len(octets.split()), "jcc" if is_conditional else kind
    return code


@dataclass
class Run:
    """One thread's run of a position-independent program, whose own code alone is traced."""

    tid: int
    program: str
    mapping: tuple  # its start, size and offset
    path: list = field(default_factory=list)  # the address of each instruction that it ran
    ranges: list = field(default_factory=list)  # of the filter, as offsets; or none for all

    def instruction(self, ip):
        offset = ip - self.mapping[0] + self.mapping[2]
        if self.ranges and not any(offset in each for each in self.ranges):
            return None
        return instructions_of(self.program).get(offset)

    def follow(self, branches):
        """Fills in the path from the branches that were taken."""
        ip = 0
        for source, target in branches:
            while self.instruction(ip):
                self.path.append(ip)
                if ip == source:
                    break
                ip += self.instruction(ip)[0]
            else:
                self.path.append(ip)
            ip = target
        self.path.append(ip)
        return self


def stepped(folder, tid, *command):
    """Runs a command under stepper.c. An instruction with a rep prefix stops at each round."""
    subprocess.run([harness.workload("stepper.c"), *command], cwd=folder, check=True,
                   stdout=subprocess.DEVNULL, env={})
    program = str(Path(command[0]).resolve())
    found = re.search(rf"^(\w+)-(\w+) r-xp (\w+) .* {re.escape(program)}$",
                      (folder / "maps").read_text(), re.MULTILINE)
    start, end, offset = (int(number, 16) for number in found.groups())
    steps = array("Q", (folder / "steps").read_bytes())
    path = [ip for ip, before in zip(steps, [0, *steps]) if ip != before]
    return Run(tid, program, (start, end - start, offset), path)


class Tracer:
    """This writes one CPU's trace, and lists what a decoder must find in it.

    A branch is (tid, from, to), where 0 stands for the start or the end of tracing.
    """

    def __init__(self, cpu, psb_period=2048):
        self.cpu, self.psb_period, self.encoder = cpu, psb_period, Encoder()
        self.branches, self.instructions = [], []
        self.bits, self.returns = [], []
        self.last_ip, self.last_psb, self.is_on = 0, -psb_period, False

    def put(self, kind=None, *payload):
        for at in range(0, len(self.bits), 6):
            bits = self.bits[at:at + 6]
            self.cpu.trace += self.encoder.packet(TNT_8, len(bits), int("".join(bits), 2))
        self.bits = []
        self.cpu.trace += self.encoder.packet(kind, *payload) if kind else b""

    def put_ip(self, kind, ip):
        """It leaves out the high bytes that are as in the last one."""
        compression, bits = next((each for each in ((1, 16), (2, 32))
                                  if self.last_ip and not (ip ^ self.last_ip) >> each[1]), (3, 48))
        self.put(kind, compression if ip else 0, ip % (1 << bits))
        self.last_ip = ip or self.last_ip

    def put_time(self):
        self.cpu.time += 100
        self.put(TSC, tracer_pmus.cycles(self.cpu.time) % (1 << 56))

    def synchronise(self, ip):
        self.put(PSB)
        self.last_ip, self.last_psb, self.returns = 0, len(self.cpu.trace), []
        self.put_time()
        self.put(MODE, 1 << 32)
        if self.is_on:
            self.put_ip(FUP, ip)
        self.put(PSBEND)

    def stop(self, ip):
        self.put_ip(TIP_PGD, ip)
        self.is_on, self.returns = False, []

    def branch(self, run, ip, target):
        size, kind = run.instruction(ip)
        if kind == "syscall" or not run.instruction(target):
            target = 0 if kind == "syscall" else target
            self.stop(target)
        elif kind == "jcc":
            self.bits.append("01"[target != ip + size])
        elif kind == "ret" and self.returns[-1:] == [target]:
            self.bits.append("1")
            self.returns.pop()
        elif kind in ("ret", "jmp*", "call*"):
            self.put_ip(TIP, target)
            self.returns = [] if kind == "ret" else self.returns
        if kind.startswith("call") and self.is_on:
            self.returns = self.returns[-60:] + [ip + size]
        if not self.is_on or kind not in ("", "jcc") or target != ip + size:
            self.branches.append((run.tid, ip, target))

    def run(self, run, start, end):
        """Traces these instructions of the path."""
        for ip, target in zip(run.path[start:end], run.path[start + 1:end + 1] + [0]):
            if not run.instruction(ip):
                continue
            if len(self.cpu.trace) - self.last_psb >= self.psb_period:
                self.synchronise(ip)
            if not self.is_on:
                self.put_time()
                self.put_ip(TIP_PGE, ip)
                self.branches.append((run.tid, 0, ip))
                self.is_on = True
            self.instructions.append(ip)
            self.branch(run, ip, target)

    def overflow(self, run, resume):
        """The tracer has lost all up to this instruction of the path."""
        self.put(OVF)
        self.last_ip, self.returns = 0, []
        self.put_ip(FUP, run.path[resume])
        self.branches.append((run.tid, 0, run.path[resume]))

    def switch_in(self, run, start):
        self.cpu.switch_in(run.tid)
        if not start:
            self.cpu.execute(run.tid, run.program, *run.mapping)

    def switch_out(self, run, end):
        """An interrupt takes the thread off the CPU before this instruction of the path."""
        if self.is_on:
            self.put_ip(FUP, run.path[end])
            self.stop(0)
            self.branches.append((run.tid, run.path[end], 0))
        self.cpu.switch_out(run.tid)

    def take_turns(self, runs, turn):
        for start in range(0, max(len(run.path) for run in runs), turn):
            for run in runs:
                if start < len(run.path):
                    self.switch_in(run, start)
                    self.run(run, start, start + turn)
                    self.switch_out(run, start + turn)
        return self

    def run_with_overflow(self, run):
        """A third of the way through, after a return with its address, it loses half the rest."""
        traced = [at for at, ip in enumerate(run.path) if run.instruction(ip)]
        cut = next(at + 1 for at in traced[len(traced) // 3:]
                   if run.instruction(run.path[at])[1] == "ret"
                   and run.instruction(run.path[at + 1]))
        rest = [at for at in traced if at > cut]
        resume = rest[len(rest) // 2]
        self.switch_in(run, 0)
        self.run(run, 0, cut - 1)
        self.returns = []
        self.run(run, cut - 1, cut)
        self.overflow(run, resume)
        self.run(run, resume, len(run.path))
        self.switch_out(run, -1)
        return self


class TestCase(harness.TestCase):
    def record(self, cpus, *options, event="intel_pt//u", command=("true",), env=None, **how):
        """Has `record` take these CPUs' traces from the made-up machine's tracers."""
        if not (self.dir / "sys").exists():
            tracer_pmus.write_sysfs(self.dir / "sys")
        for cpu in cpus:
            cpu.save(self.dir)
        return self.faultline("record", "-N", "-e", event, *options, "--", *command,
                              env={**tracer_pmus.environment(self.dir), **(env or {})}, **how)

    def branches(self, tool="faultline", itrace="b", *options, **how):
        text = getattr(self, tool)("script", f"--itrace={itrace}", "-F", "tid,ip,addr", *options,
                                   **how).stdout
        return [(int(tid), int(source, 16), int(target, 16)) for tid, source, target
                in re.findall(r"^ *(\d+) +(\w+) => +(\w+)$", text, re.MULTILINE)]

    def assert_same(self, found, expected):
        """A difference between two long lists is shown where it starts."""
        at = next((at for at, pair in enumerate(zip(found, expected)) if pair[0] != pair[1]),
                  min(len(found), len(expected)))
        around = slice(max(at - 1, 0), at + 2)
        self.assertTrue(found == expected, f"they differ at {at} of {len(expected)}:\n"
                        f"found    {found[around]}\nexpected {expected[around]}")

    def assert_both_decode(self, expected):
        self.assertTrue(expected)
        for tool in ("faultline", "perf"):
            with self.subTest(tool):
                self.assert_same(self.branches(tool), expected)
