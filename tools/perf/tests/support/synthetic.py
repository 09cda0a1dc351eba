# SPDX-License-Identifier: GPL-2.0-only
"""Builds perf.data from the format's description, for input that no tool here can record."""

import struct
from dataclasses import dataclass, field

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD = (1 << bit for bit in range(9))
RAW, BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT, DATA_SRC = (1 << bit for bit in range(10, 16))
BASIC = IP | TID | TIME | ID | CPU | PERIOD
SAMPLE_ID_ALL, DEFER_CALLCHAIN = 18, 38
KERNEL, USER, USER_DEFERRED = (2**64 - marker for marker in (128, 512, 640))
TRACING_DATA, HOSTNAME, ARCH = 1, 3, 6
ZSTD_FRAME_START = b"\x28\xb5\x2f\xfd\x00\x38"

COMMON_FIELDS = """\
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;
"""


def tracepoint_format(name, number, fields, print_format):
    """Each field is (declaration, offset, size, signed)."""
    lines = "".join(f"\tfield:{text};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
                    for text, offset, size, signed in fields)
    return (f"name: {name}\nID: {number}\nformat:\n{COMMON_FIELDS}\n{lines}\n"
            f"print fmt: {print_format}\n")


def padded(data, step=8):
    return data + bytes(-len(data) % step)


@dataclass
class Event:
    id: int
    type: int = 1
    config: int = 0
    sample_type: int = BASIC
    read_format: int = 0
    flags: tuple = (SAMPLE_ID_ALL,)
    registers: int = 0


@dataclass
class Recording:
    """Records are made by the methods below, and put together by file() or pipe()."""

    events: list = field(default_factory=lambda: [Event(1)])
    order: str = "<"
    attr_size: int = 128
    long_size: int = 8
    features: dict = field(default_factory=dict)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        data = padded(text.encode() + b"\0", 64)
        return self.pack("I", len(data)) + data

    def attr(self, event):
        flags = bytearray(8)
        for bit in event.flags:
            flags[bit // 8] |= 1 << bit % 8 if self.order == "<" else 0x80 >> bit % 8
        branches = 8 if event.sample_type & BRANCH_STACK else 0
        data = self.pack("II4Q", event.type, self.attr_size, event.config, 1000, event.sample_type,
                         event.read_format) + flags + self.words(0, 0, 0, branches, event.registers)
        return data.ljust(self.attr_size, b"\0")[:self.attr_size]

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def stamped(self, kind, body, time=0, tid=7, misc=0, pid=7):
        trailer = self.pack("IIQQII", pid, tid, time, self.events[0].id if time else 0, 1, 0)
        return self.record(kind, padded(body) + trailer, misc)

    def comm(self, name, tid=7, time=0):
        return self.stamped(3, self.pack("II", 7, tid) + name + b"\0", time, tid)

    def mmap(self, start, size, path):
        body = self.pack("II3QIIQQII", 7, 7, start, size, 0, 8, 1, 1234, 0, 5, 2) + path + b"\0"
        return self.stamped(10, body, misc=2)

    def sample(self, time, ip=0x1000, rest=b"", event=0, tid=7, misc=2):
        """rest is what follows the period."""
        body = self.pack("QIIQQIIQ", ip, 7, tid, time, self.events[event].id, 1, 0, 1000)
        return self.record(9, body + rest, misc)

    def chain(self, *addresses):
        return self.words(len(addresses), *addresses)

    def raw(self, number, fields):
        data = padded(bytes(4) + self.pack("HBBi", number, 0, 0, 7) + fields)[4:]
        return self.pack("I", len(data)) + data

    def branch(self, source, target, mispredicted=False, cycles=0, kind=0):
        fields = ((mispredicted, 0, 1), (not mispredicted, 1, 1), (cycles, 4, 16), (kind, 20, 4))
        return self.words(source, target, sum(
            value << (bit if self.order == "<" else 64 - bit - width)
            for value, bit, width in fields))

    def round(self):
        return self.record(68)

    def tracing_data(self, system, *formats):
        def sized(text):
            return self.words(len(text)) + text.encode()

        page = "".join(f"\tfield: {text};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
                       for text, offset, size in (("u64 timestamp", 0, 8), ("local_t commit", 8, 8),
                                                  ("int overwrite", 8, 1), ("char data", 16, 4080)))
        return (b"\x17\x08Dtracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
                + b"header_page\0" + sized(page) + b"header_event\0" + sized("#\n")
                + self.pack("II", 0, 1) + system.encode() + b"\0" + self.pack("I", len(formats))
                + b"".join(map(sized, formats)) + self.pack("IIQ", 0, 0, 0))

    def magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    def file(self, records, old=False):
        """old gives the PERFFILE magic, and the header that has no features."""
        data, size = b"".join(records), 72 if old else 104
        ids = self.words(*(event.id for event in self.events))
        attrs = b"".join(self.attr(event) + self.words(size + 8 * index, 8)
                         for index, event in enumerate(self.events))
        start = size + len(ids) + len(attrs)
        header = self.words(size, self.attr_size + 16, size + len(ids), len(attrs), start,
                            len(data), 0, 0)
        if old:
            return b"PERFFILE" + header + ids + attrs + data
        bits, width = sum(1 << bit for bit in self.features), 8 * self.long_size
        for first in range(0, 256, width):
            header += self.pack("Q" if width == 64 else "I", bits >> first & 2**width - 1)
        table, sections = b"", b""
        for _, section in sorted(self.features.items()):
            table += self.words(start + len(data) + 16 * len(self.features) + len(sections),
                                len(section))
            sections += section
        return self.magic() + header + ids + attrs + data + table + sections

    def pipe(self, records):
        start = [self.record(64, self.attr(event) + self.words(event.id)) for event in self.events]
        for bit, section in self.features.items():
            section = padded(section)
            start.append(self.record(66, self.pack("II", len(section), 0)) + section
                         if bit == TRACING_DATA else self.record(80, self.words(bit) + section))
        return self.magic() + self.words(16) + b"".join(start + records)

    def compressed(self, records, kind, piece=50):
        """One zstd frame of stored blocks, cut into records with no regard for what it holds."""
        data, stream = b"".join(records), ZSTD_FRAME_START
        for at in range(0, len(data), 77):
            block = data[at:at + 77]
            stream += (len(block) << 3).to_bytes(3, "little") + block
        pieces = [stream[at:at + piece] for at in range(0, len(stream), piece)]
        return [self.record(kind, part if kind == 81 else self.words(len(part)) + padded(part))
                for part in pieces]
