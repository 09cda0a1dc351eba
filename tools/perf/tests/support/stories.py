# SPDX-License-Identifier: GPL-2.0-only
"""Recordings whose every number is chosen, of a real binary that has a hostile function."""

import functools
import os
import re
import subprocess

import harness
import synthetic
from synthetic import ADDR, CALLCHAIN, ID, IP, PERIOD, TID, TIME

CODE, MEMORY, FILE = 0x550000000000, 0x7f0000000000, 0x7f1000000000
PAGE, US, MS = 4096, 1000, 1000000
CPU_CLOCK, PAGE_FAULTS, SWITCHES, MINOR, MAJOR = 0, 2, 3, 5, 6

# The function `rare` has this name. Every format must show it as SHOWN.
HOSTILE = (b"</script><img src=x onerror=alert(1)><!--;\"'&amp;]]>\\\x1b[2J\n\xff"
           b"\xc3\xa9\xe2\x80\xa8 7")
SHOWN = "</script><img src=x onerror=alert(1)><!--;\"'&amp;]]>\\\\x1b[2J\\x0a\\xff\u00e9\u2028 7"
HOSTILE_FILE = "/data/<b>x</b>.db"

# (stack, count, the period of each sample)
SAMPLES = (("main left touch", 5, MS), ("main left shared touch", 2, MS),
           ("main right recurse recurse touch", 1, 2 * MS), ("main rare", 1, MS))

# (stack, count, the duration of each fault, where); those in the file are major.
FAULTS = (("main left touch", 96, 10 * US, MEMORY), ("main right shared", 3, 3 * MS, FILE),
          ("main rare", 1, 40 * US, MEMORY))


def tool(*command):
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


@functools.cache
def program():
    """Gives its path, the offset of each function, and its build ID."""
    plain = harness.workload("call_tree.c", "-O0", "-g", "-pthread", "-fPIE", "-pie")
    path = plain.with_name("story")
    tool("objcopy", "--redefine-sym", os.fsdecode(b"rare=" + HOSTILE), plain, path)
    offsets = {name: int(at, 16) for at, name in re.findall(r"(\w+) [tT] (\w+)", tool("nm", plain))}
    return path, offsets, re.search(r"Build ID: (\w+)", tool("readelf", "-n", plain))[1]


class Story(synthetic.Recording):
    """Each event has a period of 1, and a software event's number plus one for its ID."""

    def __init__(self, *configs, base=CODE):
        fields = IP | TID | TIME | ADDR | ID | synthetic.CPU | PERIOD | CALLCHAIN
        super().__init__([synthetic.Event(config + 1, config=config, sample_type=fields)
                          for config in configs])
        self.base, self.time = base, 10**9
        self.records = [self.comm(b"job"), self.mapping(base, program()[0], 5),
                        self.mapping(MEMORY, "//anon", 3), self.mapping(FILE, HOSTILE_FILE, 1)]

    def attr(self, event):
        data = super().attr(event)
        return data[:16] + self.words(1) + data[24:]

    def mapping(self, start, name, prot):
        body = self.pack("II3QIIQQII", 7, 7, start, 1 << 24, 0, 0, 0, 0, 0, prot, 2)
        return self.stamped(10, body + f"{name}\0".encode(), misc=2 if prot & 4 else 2 | 1 << 13)

    def add(self, config, stack, period=1, address=0, tid=7):
        chain = [self.base + program()[1][name] + 4 for name in reversed(stack.split())]
        self.add_at(config, chain[0], chain, address, period, tid)

    def add_at(self, config, ip, chain, address, period=1, tid=7):
        body = self.pack("QII3QIIQ", ip, 7, tid, self.time, address, config + 1, 0, 0, period)
        self.records.append(self.record(9, body + self.chain(synthetic.USER, *chain), 2))

    def samples(self, rows=SAMPLES, config=CPU_CLOCK, tid=7):
        for stack, count, period in rows:
            for _ in range(count):
                self.time += period
                self.add(config, stack, period, tid=tid)
        return self

    def save(self, path):
        path.write_bytes(self.file(self.records))
        return path


def samples(rows=SAMPLES, **options):
    return Story(CPU_CLOCK, **options).samples(rows)


def faults(rows=FAULTS, **options):
    """Each row's faults go through its memory page by page."""
    story = Story(PAGE_FAULTS, MINOR, MAJOR, **options)
    for stack, count, duration, where in rows:
        for page in range(count):
            story.time += 100 * US
            story.add(PAGE_FAULTS, stack, address=where + page * PAGE)
            story.time += duration
            story.add(MAJOR if where == FILE else MINOR, stack, address=where + page * PAGE)
    return story


def totals(rows, counted=False):
    """What each stack, as a tuple of shown names, adds up to."""
    return {tuple(SHOWN if name == "rare" else name for name in stack.split()):
            count * (1 if counted else each) for stack, count, each, *_ in rows}


class TestCase(harness.TestCase):
    def export(self, kind, story, *options, **more):
        """Gives the path of the result, and leaves what the tool said in self.notes."""
        if story:
            story.save(self.dir / "perf.data")
        self.notes = self.faultline("export", "--format", kind, "-i", "perf.data",
                                    "-o", f"out.{kind}", *options, **more).stderr
        return self.dir / f"out.{kind}"

    def record_call_tree(self, graph="fp"):
        self.faultline("record", "-e", "page-faults:u", "-c", "1", "--call-graph", graph, "--",
                       program()[0])
