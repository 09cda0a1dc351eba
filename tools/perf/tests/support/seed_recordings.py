# SPDX-License-Identifier: GPL-2.0-only
"""Small recordings that between them use every part of perf.data, for the fuzzer to start from."""

import os
from pathlib import Path

import context_chains
import harness
import stories
import synthetic as s
import synthetic_calls
from stories import CODE, MEMORY, MS, PAGE
from synthetic import Event, Recording

PROGRAM, KERNEL_TEXT, JIT_CODE = "/bin/story", 0xffffffff81000000, 0x7e0000000000
KERNEL_SYMBOLS = ("_text", *sorted({word for chain in context_chains.HOST for word in chain.split()
                                    if word.islower() and not word.startswith("0x")}))
FACTS = ("elapsed_ns", "count.0", "usage_faults", "swap_ins", "cost_ns", "threshold_ns",
         "context_markers", "boot")
# TRANSACTION, REGS_INTR, PHYS_ADDR, CGROUP, both page sizes, and WEIGHT_STRUCT.
LATER = sum(1 << bit for bit in (17, 18, 19, 21, 22, 23, 24))
COMMANDS = (harness.TESTS / "fuzz/perf_data_target.c").read_text().count("\t{ &")
TICK = s.tracepoint_format(
    "tick", 9, [("u32 n", 8, 4, 0), ("__data_loc char[] name", 12, 4, 1)],
    '"n=%u name=%s at=%ps", REC->n, __get_str(name), (void *)REC->n')


def function(name):
    return CODE + stories.program()[1][name] + 4


def kernel_function(name):
    return KERNEL_TEXT + 0x100 * KERNEL_SYMBOLS.index(name)


def mapping(made, start, size, name, prot=5, misc=2):
    body = made.pack("II3QIIQQII", 7, 7, start, size, 0, 0, 0, 0, 0, prot, 2) + name.encode()
    return made.stamped(10, body + b"\0", misc=misc if prot & 4 else misc | 1 << 13)


def prologue(made):
    data = ((MEMORY, "//anon"), (MEMORY + 64 * PAGE, "//anon"), (MEMORY + 32 * PAGE, "[anon:pool]"),
            (MEMORY << 1, "[heap]"), (MEMORY >> 1, "[stack]"), (MEMORY >> 2, "/dev/zero"))
    return [made.stamped(3, made.pack("II", 7, 7) + b"job\0", misc=1 << 13),
            mapping(made, CODE, 1 << 20, PROGRAM), mapping(made, JIT_CODE, PAGE, "//anon"),
            mapping(made, PAGE << 8, PAGE, "/tmp/jit-7.dump"), mapping(made, PAGE, PAGE, "[vdso]"),
            mapping(made, KERNEL_TEXT, 1 << 24, "[kernel.kallsyms]_text", misc=1),
            mapping(made, KERNEL_TEXT + (1 << 24), PAGE, "/lib/modules/a.ko", misc=1),
            *(mapping(made, start, 64 * PAGE, name, 3) for start, name in data)]


def other_records(made):
    task, time = made.pack("4IQ", 8, 7, 8, 7, MS), MS
    bodies = ((7, task), (2, made.words(1, 3)), (13, made.words(2)), (5, made.words(1, 1, 1)),
              (14, b""), (15, made.pack("II", 8, 8)), (11, made.words(0, 8, 1)),
              (16, made.pack("II3Q", 7, 7, 1, 4, 5)), (17, made.pack("QIHH", 1, 2, 1, 0) + b"b\0"),
              (18, made.pack("HHIQ", 1, 0, 2, 3)), (19, made.words(1) + b"/group\0"),
              (20, made.pack("QHH", 1, 1, 1) + b"ab"), (4, task))
    return [*(made.stamped(kind, body, time) for kind, body in bodies), made.round(),
            made.record(65, made.words(9) + b"old:name".ljust(64, b"\0")),
            made.record(78, made.words(2, 1) + b"renamed\0")]


def facts(made, **values):
    return made.pack("QII", int.from_bytes(b"FLTFACTS", "little"), 1, len(values)) + b"".join(
        made.words(value) + made.string(name) for name, value in values.items())


def features(made):
    def counted(*items):
        return made.pack("I", len(items)) + b"".join(items)

    name, events = made.string("name"), made.events
    listed = made.pack("i20sB3x", -1, bytes.fromhex(stories.program()[2]), 20)
    return {
        2: made.record(0, s.padded(listed + PROGRAM.encode() + b"\0"), 2 | 1 << 15),
        3: name, 4: name, s.ARCH: made.string("x86_64"), 7: made.pack("II", 2, 2),
        10: made.words(1 << 20), 11: counted(name),
        12: made.pack("II", len(events), 8) + b"".join(
            bytes(8) + made.pack("I", 1) + name + made.words(event.id) for event in events),
        16: counted(made.pack("I", 4) + name), 17: counted(name + made.pack("II", 0, len(events))),
        21: made.words(MS, 9 * MS), 27: made.pack("5I", 1, 1, 1, 1, 1), 28: counted(name + name),
        29: made.pack("IIQQ", 1, 1, 10**18, MS), 129: b"event_type_info\0a:b,2,9\0",
        250: facts(made, **dict.fromkeys(FACTS, 1))}


def every_field(order):
    parts = s.CALLCHAIN | s.RAW | s.BRANCH_STACK | s.REGS_USER | s.WEIGHT | s.DATA_SRC
    made = Recording([Event(1), Event(2, 2, 9, s.BASIC | parts, registers=6)], order)
    made.features = {**features(made), s.TRACING_DATA: made.tracing_data("demo", TICK)}
    rest = (made.chain(s.USER, function("touch"), JIT_CODE + 1, function("main"))
            + made.raw(9, made.pack("II", 5, 3 << 16 | 16) + b"ab\0") + made.words(1)
            + made.branch(function("main"), function("left"), True, 300, 4)
            + made.words(2, 0x55, 0x66, 77, 0x142))
    return made, [made.sample(3 * MS, function("touch"), rest, event=1),
                  made.sample(2 * MS, function("left")), *other_records(made)]


def memory_accesses(order):
    """The one event has all the fields that script can be asked for."""
    fields = s.BASIC | s.ADDR | s.CALLCHAIN | s.BRANCH_STACK | s.REGS_USER | s.DATA_SRC | LATER
    made = Recording([Event(1, sample_type=fields, registers=6)], order)
    made.features = features(made)
    body = made.pack("QII3QIIQ", function("touch"), 7, 7, MS, MEMORY, 1, 0, 0, 1) + made.chain()
    body += made.words(1) + made.branch(function("main"), function("left"))
    return made, [made.record(9, body + made.words(2, 5, 6, 77, 0x142, 0, 2, 9, 1, PAGE, PAGE), 2)]


def contexts():
    made = Recording([Event(1, sample_type=s.BASIC | s.CALLCHAIN)])
    chains = [*context_chains.HOST, *map(context_chains.without_markers, context_chains.HOST)]
    values = {**context_chains.MARKERS, "0x1000": function("main"),
              **{name: kernel_function(name) + 8 for name in KERNEL_SYMBOLS}}
    return made, [made.sample(MS + number, values[words[-1]], made.chain(*map(values.get, words)),
                              misc=context_chains.MODES[words[0]])
                  for number, words in enumerate(map(str.split, chains))]


def stack_copies(arch):
    made = Recording([Event(1, sample_type=s.BASIC | s.CALLCHAIN | s.REGS_USER | s.STACK_USER,
                            registers=2**40 - 1)])
    made.features = {s.ARCH: made.string(arch)}
    registers = [function("touch") if number in (8, 32) else MEMORY for number in range(40)]
    stack = made.words(MEMORY + 16, function("left"), MEMORY + 32, function("main"), 0, 0)
    rest = made.chain() + made.words(2, *registers, len(stack)) + stack + made.words(len(stack))
    return made, [made.sample(MS, function("touch"), rest)]


def group_and_deferred():
    made = Recording([Event(number, config=number, sample_type=s.BASIC | s.READ | s.CALLCHAIN,
                            read_format=13, flags=(s.SAMPLE_ID_ALL, s.DEFER_CALLCHAIN))
                      for number in (1, 2)])
    chain = made.chain(s.KERNEL, KERNEL_TEXT, s.USER_DEFERRED, 99)
    return made, [*(made.sample(time, rest=made.words(2, 0, time, 1, 3, 2) + chain)
                    for time in (MS, 2 * MS)),
                  made.stamped(22, made.words(99) + made.chain(function("main")), time=3 * MS)]


def branch_trace():
    made = Recording([Event(1, 20, sample_type=s.BASIC | s.ADDR)])
    made.features = {250: facts(made, branch_pmu=20)}
    places = [0, *map(function, ("main", "left", "touch", "left")), 0]
    payload = b"".join(made.words(*branch, 0) for branch in zip(places, places[1:]))
    return made, [made.record(70, made.pack("II", 2, 0) + made.words(20, 0, 1, 0, 1, 0)),
                  made.record(71, made.pack("3Q4I", len(payload), 0, MS, 0, 7, 1, 7)) + payload,
                  made.stamped(11, made.words(0, 8, 1), MS)]


def syscalls():
    made = synthetic_calls.Calls("x86_64")
    return made, [made.call(1 + 2 * i, 1, number, -i) for i, number in enumerate((0, 9, 59, 257))]


def software_faults():
    story = stories.faults([(stack, 2, *rest) for stack, _, *rest in stories.FAULTS])
    story.features = features(story)
    return story, story.records[4:] + other_records(story)


def traced_faults():
    fields = [("u64 address", 8, 8, 0), ("u64 duration", 16, 8, 0), ("u32 cause", 24, 4, 0),
              ("u32 result", 28, 4, 0)]
    names = ("page_fault_entry", "page_fault_exit", "page_fault_time")
    made = synthetic_calls.Made([Event(1 + i, 2, 30 + i, s.BASIC | s.RAW) for i in range(3)])
    made.features = {s.TRACING_DATA: made.tracing_data("exceptions", *(
        s.tracepoint_format(name, 30 + i, fields, '"%llx", REC->address')
        for i, name in enumerate(names)))}
    return made, [made.sample(MS * (1 + i), function("touch"), event=i % 3, rest=made.raw(
        30 + i % 3, made.pack("QQII", MEMORY + i * PAGE, MS, i, i % 2))) for i in range(6)]


def all_recordings():
    for made, records in (every_field("<"), every_field(">"), contexts(), group_and_deferred(),
                          *map(stack_copies, ("x86_64", "aarch64", "ppc64le")), branch_trace(),
                          syscalls(), memory_accesses("<"), memory_accesses(">"),
                          software_faults(), traced_faults()):
        yield made.file(prologue(made) + records)
    for order, kind in (("<", 83), (">", 81)):
        made, records = every_field(order)
        yield made.pipe(made.compressed(prologue(made) + records, kind, piece=500))
    made = Recording(attr_size=64)
    yield made.file([made.sample(MS)], old=True)


def others_recordings(largest=10_000):
    """Larger ones would slow every run that starts from them."""
    folder = os.environ.get("FAULTLINE_CORPUS")
    return [path.read_bytes() for path in (sorted(Path(folder).glob("*.data")) if folder else ())
            if path.stat().st_size <= largest]


def with_each_command(recordings):
    """The last byte of an input chooses the command."""
    return [data + bytes([number]) for data in recordings for number in range(COMMANDS)]
