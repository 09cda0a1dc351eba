# SPDX-License-Identifier: GPL-2.0-only
"""Fills a fuzz target's folder: seeds.py TARGET FOLDER.

FOLDER/seeds gets the inputs to start from, and FOLDER/root the files that they may name.
"""

import random
import re
import struct
import sys
from pathlib import Path

import seed_recordings as recordings
import stories
import tracer_pmus
from synthetic import tracepoint_format

PMUS = {
    **tracer_pmus.PMUS,
    "unheard_of": {"type": 24, "nr_addr_filters": 4},
    "cpu": {"type": 4, "format/event": "config:0-7,32-35", "format/umask": "config:8-15",
            "format/ldlat": "config1:0-15", "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
            "events/open-ended": "event=0x10,umask=?"},
    "power": {"type": 11, "cpumask": "0,8", "format/event": "config:0-7",
              "events/energy-pkg": "event=0x02", "events/energy-pkg.scale": "2.5e-1",
              "events/energy-pkg.unit": "Joules"},
    "uncore_imc_0": {"type": 30}, "uncore_imc_1": {"type": 31},
}

EVENTS = (
    "cycles:uppp,instructions:kH", "{faults,cs}:S", "name{cpu-clock:u,minor-faults}:W,r1a8",
    "L1-dcache-load-misses,dTLB-stores,duration_time", "mem:0x1000/8:rw:u", "power/energy-pkg/",
    "cpu/event=0x3c,umask=1,name='a,b',period=1000/u", "cpu/open-ended,umask=2/,mem-loads",
    "imc/config=4,config1=1/", "sched:sched_*:k\0irq:softirq/call-graph=dwarf,stack-size=64/",
    "cs/freq=100,time=0,max-stack=4,no-inherit,branch_type=any/",
    "swtrace/@aux/u,cs_etm/@tmc_etr0/",
    "sched_swich", "exceptions:page_fault_exit", "\ufefffaults ,\r\n cs\r\n")

FILTERS = (
    "afilter main @ root/bin/story", "astart 0x10, stop 0x20 tracestop 0x30/0x10@root/bin/story",
    "afilter left #1 / right #g @ root/bin/story", "afilter * @ root/bin/story", "asink=aux",
    "afilter kernel:0xffffffff81000000/16, limit 5", "afilter tick / udp_rcv", "Aoption 7 start 1",
    "fprev_pid > 0 && next_comm ~ \"a*\"", "cjob,file://root/proc/kallsyms", "p0,2-3,0x10",
    "t1.5,2.25 3,", "t10%/2,30%-40%", "xuser,hardirq,guest_user", "s!open*,read", "i1,4-7",
    "bp99>2ms,major>=1,total>1.5s,lost>0")

FIELDS = [("char comm[16]", 8, 16, 1), ("long state", 24, 8, 1), ("u32 args[1 + 1]", 32, 8, 0),
          ("__data_loc char[] name", 40, 4, 1), ("__rel_loc u8[] data", 44, 4, 0),
          ("const char __attribute__((user)) * text", 48, 8, 0), ("char rest[]", 56, 0, 0)]
RAW = struct.pack("<HBBi16sq4IQ8s", 9, 0, 0, 7, b"job", 3, 4, 5, 4 << 16 | 56, 4 << 16 | 8, 1,
                  b"abc")
PRINTS = (
    r'"%-16s %s %s \"%%\"\n", REC->comm, __get_str(name), REC->text',
    '"%#010lx %hhu %zd", REC->state & ~(1UL << 3), REC->args[1], ((unsigned int)(-REC->state))',
    '"%ps %pS %p", (void *)REC->state, REC->text, REC->state != -1 ? REC->text : ((void *)0)',
    '"%s", __print_symbolic(REC->state >> 1, { 0, "a" }, { 4 | 1, "b" }, { N, ((void *)0) })',
    '"%s", (REC->state && !REC->text) ? __print_flags(REC->state, "|", {(u8)(1 + 1), "x"}) : "R"',
    '"%pI6c %pISpc %pU %pI4 %pM", REC->comm, REC->comm, REC->comm, REC->args, REC->args',
    '"%d", (u8 STA_PR_FMT)1',
    '"%s %d", __print_hex(__get_dynamic_array(data), REC->state), 1 / REC->state')

# Changed bytes seldom give a print format that is still plain, so some are made from its grammar.
GRAMMAR = {
    "<print>": ('"%s %llx", <text>, <number>', '"0x%x%pS", <number>, <number>', '"%pU", <field>'),
    "<text>": ("<simple>", "<sum> ? <simple> : <simple>"),
    "<simple>": ('"a"', "<field>", "__get_str(name)", "(<text>)", "__print_symbolic(<sum><names>)",
                 '__print_flags(<sum>, "|"<names>)'),
    "<names>": (', { <fixed>, "n" }', ', { <fixed>, "n" }<names>', ", { <atom>, ((void *)0) }"),
    "<fixed>": ("<atom>", "<atom>", "<sign><atom>", "(<fixed>)", "(<type>)<fixed>",
                "<fixed> <bitwise> <fixed>"),
    "<number>": ("<sum>", "<sum>", "<sum> ? <operand> : <operand>"),
    "<sum>": ("<operand>", "<operand>", "<operand> <bitwise> <sum>", "<operand> <other> <sum>"),
    "<operand>": ("<atom>", "<field>", "<field>", "REC->args[1]", "<sign><atom>", "!<field>",
                  "(<number>)", "<sign>(<number>)", "(<type>)<operand>"),
    "<field>": tuple(f"REC->{name}" for name in ("comm", "state", "args", "text", "common_pid")),
    "<atom>": ("0", "1", "64", "0xffffffffffffffffULL", "NAME"),
    "<type>": ("u8", "x", "unsigned long", "void *", "struct page *"),
    "<sign>": ("-", "~"), "<bitwise>": ("|", "&", "<<", ">>", "+", "-"),
    "<other>": ("*", "==", "!=", "<=", ">", "&&", "||"),
}


def random_prints(count):
    choose = random.Random(1)
    for _ in range(count):
        text = "<print>"
        while len(text) < 1000 and re.search(r"<\w+>", text):
            text = re.sub(r"<\w+>", lambda rule: choose.choice(GRAMMAR[rule[0]]), text)
        yield text


PERF_MAP = ("7e0000000000 80 first\n7e0000000040 10 LazyCompile:*a b.js:1\n",
            "\ufeff0x1000 0x100000 big\r\n\r\n 1400\t400 small \r\nno line\nffffffffffffff00 ff z")


def jitdump(order="<", padding=0):
    def record(kind, time, layout, *values):
        body = struct.pack(order + layout, *values)
        return struct.pack(order + "IIQ", kind, 16 + len(body), time) + body

    def load(time, size, name):
        return record(0, time, "II4Q8s", 7, 7, 0, code, size, time, name)

    code = recordings.JIT_CODE
    return (struct.pack(order + "6IQQ", 0x4a695444, 1, 40, 62, padding, 7, 0, 0)
            + record(2, 1, "QQQII5sQII2s", code, 2, code, 3, 0, b"a.js", code + 8, 4, 0, b"\xff")
            + load(1, 64, b"first") + load(2, 1 << 16, b"second")
            + record(1, 3, "II5Q", 7, 7, 0, code, code + 4096, 64, 1) + record(3, 4, ""))


def expressions():
    """Each operation is (atom, operand). The first is that of a PLT entry."""
    for arch, operations in enumerate((
            ((0x77, 8), (0x80, 0), (0x3f, 0), (0x1a, 0), (0x3b, 0), (0x2a, 0), (0x33, 0), (0x24, 0),
             (0x22, 0)),
            ((0x9c, 0), (0x23, 8), (0x06, 0), (0x12, 0), (0x92, 2), (0x17, 0), (0x94, 4)),
            ((0x35, 0), (0x31, 0), (0x1c, 0), (0x12, 0), (0x28, -12), (0x2f, 0)))):
        yield bytes([arch]) + b"\xff" * 8 + b"".join(
            struct.pack("<BBh", atom, 2, operand) for atom, operand in operations)


SEEDS = {
    "event_syntax": lambda: [text.encode() for text in EVENTS],
    "expression": expressions,
    "filters": lambda: [text.encode() for text in FILTERS],
    "jitdump": lambda: [jitdump(), jitdump(">"), jitdump(padding=0xdeadbeef)],
    "perf_data": lambda: recordings.with_each_command(recordings.all_recordings()),
    "perf_map": lambda: [text.encode() for text in PERF_MAP],
    "tracepoint": lambda: [tracepoint_format("demo", 9, FIELDS, text).encode() + b"\0" + RAW
                           for text in (*PRINTS, *random_prints(500))],
}


def root_files():
    for pmu, files in PMUS.items():
        for name, value in files.items():
            yield f"sys/bus/event_source/devices/{pmu}/{name}", f"{value}\n".encode()
    for number, event in enumerate(("sched/sched_switch", "sched/sched_wakeup", "irq/softirq")):
        text = tracepoint_format(event.split("/")[1], number, FIELDS[:2], '"%ld", REC->state')
        yield f"sys/kernel/tracing/events/{event}/format", text.encode()
        yield f"sys/kernel/tracing/events/{event}/id", b"%d\n" % number
    yield "proc/kallsyms", "".join(f"{recordings.kernel_function(name):x} T {name}\n"
                                   for name in recordings.KERNEL_SYMBOLS).encode()
    yield recordings.PROGRAM[1:], stories.program()[0].read_bytes()
    yield "tmp/perf-7.map", PERF_MAP[0].encode()
    yield "tmp/jit-7.dump", jitdump()


def fill(folder, seeds):
    """Gives the paths of the seeds within the folder."""
    named = {f"seeds/{number}": seed for number, seed in enumerate(seeds)}
    made, records = recordings.software_faults()
    files = {**named, **{f"root/{name}": data for name, data in root_files()},
             "baseline.data": made.file(recordings.prologue(made) + records)}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return list(named)


if __name__ == "__main__":
    target = sys.argv[1]
    more = recordings.others_recordings() if target == "perf_data" else []
    fill(Path(sys.argv[2]), [*SEEDS[target](), *recordings.with_each_command(more)])
