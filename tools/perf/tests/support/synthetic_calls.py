# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of system calls that were never made, on top of synthetic.py."""

import synthetic
from synthetic import BASIC, RAW, Event, Recording, tracepoint_format

MS = 1_000_000
NUMBER = ("long id", 8, 8, 1)
ARGS = ("unsigned long args[6]", 16, 48, 0)
RET = ("long ret", 16, 8, 1)


class Made(Recording):
    """Every sample counts, as with `-c 1`."""

    def attr(self, event):
        data = super().attr(event)
        return data[:16] + self.words(1) + data[24:]


class Calls(Made):
    def __init__(self, arch):
        super().__init__([Event(1, 2, 21, BASIC | RAW), Event(2, 2, 22, BASIC | RAW)])
        self.features = {synthetic.ARCH: self.string(arch)}
        self.features[synthetic.TRACING_DATA] = self.tracing_data(
            "raw_syscalls",
            tracepoint_format("sys_enter", 21, [NUMBER, ARGS], '""'),
            tracepoint_format("sys_exit", 22, [NUMBER, RET], '""'))

    def enter(self, ms, number, registers=b"", tid=7):
        raw = self.raw(21, self.pack("q6Q", number, 3, 0, 0, 0, 0, 9))
        return self.sample(ms * MS, rest=raw + registers, tid=tid)

    def leave(self, ms, number, result=0, tid=7):
        raw = self.raw(22, self.pack("2q", number, result))
        return self.sample(ms * MS, rest=raw, event=1, tid=tid)

    def call(self, ms, duration, number, result=0):
        return self.enter(ms, number) + self.leave(ms + duration, number, result)
